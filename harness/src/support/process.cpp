#include "support/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/posix.hpp"

namespace vramledger {
namespace {

using clock = std::chrono::steady_clock;

// Holds signals back so that the wait loop can take them in turn.
class held_signals {
 public:
  held_signals() {
    sigemptyset(&held);
    for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
      sigaddset(&held, number);
    }
    sigprocmask(SIG_BLOCK, &held, &before_);
    // An inherited SIG_IGN would have the kernel discard the child's status.
    child_handler_ = std::signal(SIGCHLD, SIG_DFL);
  }
  held_signals(const held_signals&) = delete;
  held_signals& operator=(const held_signals&) = delete;
  ~held_signals() { restore(); }

  void restore() const {
    std::signal(SIGCHLD, child_handler_);
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }

  sigset_t held{};

 private:
  sigset_t before_{};
  void (*child_handler_)(int) = nullptr;
};

std::set<pid_t> our_children() {
  std::set<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::string status;
    std::getline(std::ifstream(entry.path() / "stat"), status);
    const std::size_t name_end = status.rfind(") ");  // then come the state and the parent
    if (name_end == std::string::npos || name_end + 4 >= status.size()) continue;
    if (std::stoi(status.substr(name_end + 4)) == getpid()) children.insert(std::stoi(status));
  }
  return children;
}

// A process group of its own would cut the program off from the terminal. As a subreaper we
// inherit each orphan instead, wherever it has moved.
void kill_descendants(const std::set<pid_t>& spared) {
  for (bool found = true; found;) {
    found = false;
    for (const pid_t child : our_children()) {
      if (spared.contains(child) || kill(child, SIGKILL) != 0) continue;
      waitpid(child, nullptr, 0);
      found = true;
    }
  }
}

std::set<pid_t> earlier_children() {
  siginfo_t ignored{};
  const bool any = waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
  return any ? our_children() : std::set<pid_t>{};
}

bool redirect_output(const std::string& file) {
  if (file.empty()) return true;
  const descriptor output(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  return output && dup2(output.get(), STDOUT_FILENO) >= 0 && dup2(output.get(), STDERR_FILENO) >= 0;
}

[[noreturn]] void become(const launch& request, int error_pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const auto& [name, value] : request.environment) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments;
  arguments.reserve(request.command.size() + 1);
  for (const std::string& word : request.command)
    arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  if (redirect_output(request.output_file) &&
      (request.folder.empty() || chdir(request.folder.c_str()) == 0)) {
    execvp(arguments[0], arguments.data());
  }
  const int error = errno;
  _exit(write(error_pipe, &error, sizeof error) < 0 ? 126 : 127);
}

}  // namespace

std::string ending::describe() const {
  switch (how) {
    case cause::exited: return fmt::format("exited with status {}", code);
    case cause::signalled:
      return fmt::format("crashed or was killed: signal {} ({})", code, strsignal(code));
    case cause::timed_out: return "timed out";
    case cause::not_started: break;
  }
  return "could not start: " + std::generic_category().message(code);
}

ending run_process(const launch& request) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {ending::cause::not_started, errno};
  const descriptor errors_in(ends[0]);
  descriptor errors_out(ends[1]);

  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const std::set<pid_t> earlier = earlier_children();
  const held_signals signals;
  std::fflush(nullptr);
  const auto start = clock::now();
  const pid_t child = fork();
  if (child < 0) return {ending::cause::not_started, errno};
  if (child == 0) {
    signals.restore();
    become(request, errors_out.get());
  }
  errors_out = descriptor();

  ending end;
  int error = 0;
  if (read(errors_in.get(), &error, sizeof error) > 0) {
    waitpid(child, nullptr, 0);
    return {ending::cause::not_started, error};
  }
  for (;;) {
    int status = 0;
    while (const pid_t ended = std::max(0, waitpid(-1, &status, WNOHANG))) {
      if (ended != child) continue;
      end.how = WIFEXITED(status) ? ending::cause::exited : ending::cause::signalled;
      end.code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
      return end;
    }
    const double spent = std::chrono::duration<double>(clock::now() - start).count();
    const double left = request.timeout_seconds ? *request.timeout_seconds - spent : 1;
    if (left <= 0) {
      kill_descendants(earlier);
      end.how = ending::cause::timed_out;
      return end;
    }
    const timespec pause{0, static_cast<long>(std::min(left, 0.5) * 1e9)};
    siginfo_t received{};
    const int number = sigtimedwait(&signals.held, &received, &pause);
    if (number < 0 || number == SIGCHLD) continue;
    if (number != SIGUSR1 && number != SIGUSR2) end.interrupted = true;
    // What the terminal sends has already reached the whole process group.
    if (received.si_code != SI_KERNEL) kill(child, number);
  }
}

}  // namespace vramledger
