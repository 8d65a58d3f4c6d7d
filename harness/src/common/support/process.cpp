#include "common/support/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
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

#include "common/base/posix.hpp"
#include "common/support/signal_relay.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

using clock = std::chrono::steady_clock;

std::multimap<pid_t, pid_t> children_by_parent() {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::string status;
    std::getline(std::ifstream(entry.path() / "stat"), status);
    const std::size_t name_end = status.rfind(") ");  // then come the state and the parent
    if (name_end == std::string::npos || name_end + 4 >= status.size()) continue;
    children.emplace(std::stoi(status.substr(name_end + 4)), std::stoi(status));
  }
  return children;
}

std::set<pid_t> our_children() {
  std::set<pid_t> children;
  for (const auto& [parent, child] : children_by_parent()) {
    if (parent == getpid()) children.insert(child);
  }
  return children;
}

std::set<pid_t> our_descendants(const std::set<pid_t>& spared) {
  const std::multimap<pid_t, pid_t> children = children_by_parent();
  std::set<pid_t> found;
  for (std::vector<pid_t> parents{getpid()}; !parents.empty();) {
    auto [each, last] = children.equal_range(parents.back());
    for (parents.pop_back(); each != last; ++each) {
      if (!spared.contains(each->second) && found.insert(each->second).second)
        parents.push_back(each->second);
    }
  }
  return found;
}

// We cannot kill a process group, because a group of its own would cut the program off from the
// terminal. Instead we are a subreaper: each orphan becomes our child, and is killed in the next
// round.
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

// Asks the kernel first, to save the slow walk over /proc when there are no children.
std::set<pid_t> children_if_any() {
  siginfo_t ignored{};
  const bool any = waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
  return any ? our_children() : std::set<pid_t>{};
}

bool redirect(int stream, const std::string& file, int flags) {
  if (file.empty()) return true;
  const descriptor opened(open(file.c_str(), flags | O_CLOEXEC, 0666));
  return opened && dup2(opened.get(), stream) >= 0;
}

bool redirect_streams(const launch& request) {
  constexpr int to_write = O_WRONLY | O_CREAT | O_TRUNC;
  return redirect(STDIN_FILENO, request.input_file, O_RDONLY) &&
         redirect(STDOUT_FILENO, request.output_file, to_write) &&
         (request.output_file.empty() || dup2(STDOUT_FILENO, STDERR_FILENO) >= 0) &&
         redirect(STDERR_FILENO, request.error_file, to_write);
}

// Waits on `channel` for the parent's signal to start, and sends errno back on it if the start
// fails.
[[noreturn]] void exec_in_child(const launch& request, const held_signals& signals, int channel) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (char start = 0; read(channel, &start, 1) != 1) _exit(126);
  signals.restore();
  for (const std::string& name : request.unset_variables) unsetenv(name.c_str());
  for (const auto& [name, value] : request.environment) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments;
  arguments.reserve(request.command.size() + 1);
  for (const std::string& word : request.command)
    arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  if (redirect_streams(request) && (request.folder.empty() || chdir(request.folder.c_str()) == 0)) {
    execvp(arguments[0], arguments.data());
  }
  const int error = errno;
  _exit(write(channel, &error, sizeof error) < 0 ? 126 : 127);
}

double seconds_since(clock::time_point start) {
  return std::chrono::duration<double>(clock::now() - start).count();
}

// A shell starts a background job with SIGINT and SIGQUIT ignored. Such a signal does not interrupt
// the run, unless one of its processes has installed a handler.
bool is_ignored_by_all(int number, const held_signals& signals, const std::set<pid_t>& spared) {
  if (!signals.was_ignored(number)) return false;
  const std::set<pid_t> processes = our_descendants(spared);
  return !processes.empty() && std::ranges::all_of(processes, [&](pid_t each) {
    return signals_in_status(each, "SigIgn").contains(number);
  });
}

ending wait_for(pid_t child, const launch& request, const held_signals& signals,
                signal_relay& relay, const std::set<pid_t>& earlier_children) {
  const auto unrelated_children = [&] {
    std::set<pid_t> spared = earlier_children;
    spared.insert(relay.witness());
    return spared;
  };
  const auto start = clock::now();
  ending end{.pid = child};
  for (double next_poll = 0.05;;) {
    int status = 0;
    while (const pid_t ended = std::max(0, waitpid(-1, &status, WNOHANG))) {
      if (ended != child) continue;
      end.how = WIFEXITED(status) ? ending::cause::exited : ending::cause::signalled;
      end.code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
      return end;
    }
    const double left =
        request.timeout_seconds ? *request.timeout_seconds - seconds_since(start) : 1;
    if (left <= 0) {
      kill_descendants(unrelated_children());
      end.how = ending::cause::timed_out;
      return end;
    }
    if (seconds_since(start) >= next_poll) {
      const auto poll_began = clock::now();
      if (request.on_poll) request.on_poll(our_descendants(unrelated_children()));
      // Reading /proc is slow on a host with many processes, so it gets at most a twentieth of the
      // time.
      next_poll = seconds_since(start) +
                  std::max(std::min(next_poll / 2, 1.0), 20 * seconds_since(poll_began));
    }
    const std::vector<int> received =
        signals.take(std::clamp(next_poll - seconds_since(start), 0.0, std::min(left, 0.5)));
    // Check this before passing the signals on, since a process that has a handler may then exit.
    std::set<int> ignored;
    for (const int number : received) {
      if (is_ignored_by_all(number, signals, unrelated_children())) ignored.insert(number);
    }
    for (const int number : relay.pass_on(received))
      end.interrupted |= signals.interrupts_the_run(number) && !ignored.contains(number);
    relay.stop_if_program_stopped();
  }
}

ending start_and_wait(pid_t child, const descriptor& channel, const launch& request,
                      const held_signals& signals, const std::set<pid_t>& earlier_children) {
  // The relay must exist before the program starts, which may signal its group at once.
  signal_relay relay(signals, child);
  send(channel.get(), "!", 1, MSG_NOSIGNAL);
  if (int error = 0; read(channel.get(), &error, sizeof error) > 0) {
    waitpid(child, nullptr, 0);
    return {.how = ending::cause::not_started, .code = error};
  }
  return wait_for(child, request, signals, relay, earlier_children);
}

// A signal to the process group may have ended the program while it is still pending for us.
// Returns whether any pending signal interrupts the run.
bool take_waiting_signals(const held_signals& signals, double seconds) {
  return std::ranges::any_of(signals.take(seconds),
                             [&](int number) { return signals.interrupts_the_run(number); });
}

std::set<pid_t> running_orphans(const std::set<pid_t>& earlier_children) {
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  std::set<pid_t> orphans = children_if_any();
  std::erase_if(orphans, [&](pid_t each) { return earlier_children.contains(each); });
  return orphans;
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
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return {ending::cause::not_started, errno};
  const descriptor parents_end(ends[0]);
  descriptor childs_end(ends[1]);

  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const std::set<pid_t> earlier_children = children_if_any();
  const held_signals signals;
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) return {ending::cause::not_started, errno};
  if (child == 0) {
    close(parents_end.get());
    exec_in_child(request, signals, childs_end.get());
  }
  childs_end = descriptor();

  ending end = start_and_wait(child, parents_end, request, signals, earlier_children);
  end.interrupted = take_waiting_signals(signals, 0) || end.interrupted;
  const auto ended_at = clock::now();
  while (end.clean() && !end.interrupted && request.should_keep_waiting &&
         request.should_keep_waiting(seconds_since(ended_at), running_orphans(earlier_children)))
    end.interrupted = take_waiting_signals(signals, 0.02);
  return end;
}

std::string name_of_process(pid_t process) {
  std::string name;
  std::getline(std::ifstream(fmt::format("/proc/{}/comm", process)), name);
  return name;
}

std::string own_command() {
  const std::string_view as_called = program_invocation_name;
  std::string name(base_name(as_called));
  for (const std::string& folder : split(environment("PATH"), ':')) {
    const std::filesystem::path found = std::filesystem::path(folder) / name;
    if (access(found.c_str(), X_OK) != 0) continue;
    std::error_code unknown;
    if (std::filesystem::equivalent(found, own_executable(), unknown)) return name;
    break;
  }
  return std::string(as_called);
}

}  // namespace vramledger
