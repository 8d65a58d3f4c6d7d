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

struct process_status {
  pid_t pid = 0;
  char state = 0;
  pid_t parent = 0;
};

// `folder` is one of those in /proc.
std::optional<process_status> status_in(const std::filesystem::path& folder) {
  std::string line;
  std::getline(std::ifstream(folder / "stat"), line);
  const std::size_t name_end = line.rfind(") ");  // then come the state and the parent
  if (name_end == std::string::npos || name_end + 4 >= line.size()) return std::nullopt;
  return {{std::stoi(line), line[name_end + 2], std::stoi(line.substr(name_end + 4))}};
}

std::multimap<pid_t, pid_t> children_by_parent() {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    if (const auto status = status_in(entry)) children.emplace(status->parent, status->pid);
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
         redirect(STDERR_FILENO, request.error_file, to_write) &&
         (!request.prints_to_stderr || dup2(STDERR_FILENO, STDOUT_FILENO) >= 0);
}

// Waits on `channel` for the parent's signal to start, and sends errno back on it if the start
// fails.
[[noreturn]] void exec_in_child(const launch& request, const held_signals& signals, int channel) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (char start = 0; read(channel, &start, 1) != 1) _exit(126);
  signals.restore();
  become_process(request);
  const int error = errno;
  _exit(write(channel, &error, sizeof error) < 0 ? 126 : 127);
}

// A child that is forked, and waits to be told to start its program.
class forked_child {
 public:
  forked_child(const launch& request, const held_signals& signals) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      error_ = errno;
      return;
    }
    channel_ = descriptor(ends[0]);
    const descriptor childs_end(ends[1]);
    std::fflush(nullptr);
    pid_ = fork();
    if (pid_ < 0) error_ = errno;
    if (pid_ != 0) return;
    close(channel_.get());
    exec_in_child(request, signals, childs_end.get());
  }

  [[nodiscard]] pid_t pid() const { return pid_; }

  // Returns how it ended, if it could not start.
  std::optional<ending> start() {
    if (error_ == 0) {
      send(channel_.get(), "!", 1, MSG_NOSIGNAL);
      if (read(channel_.get(), &error_, sizeof error_) <= 0) return std::nullopt;
      waitpid(pid_, nullptr, 0);
    }
    return ending{.how = ending::cause::not_started, .code = error_};
  }

 private:
  descriptor channel_;
  pid_t pid_ = -1;
  int error_ = 0;
};

void take_status(ending& end, int status) {
  end.how = WIFEXITED(status) ? ending::cause::exited : ending::cause::signalled;
  end.code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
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
  pid_t helper = 0;
  running_program running{.pid = child};
  running.start_helper = [&](const launch& of_helper) {
    forked_child started(of_helper, signals);
    helper = started.pid();
    running.end_of_helper = started.start();
  };
  const double longest_pause = request.meanwhile ? 0.01 : 0.5;
  for (double next_poll = 0.05;;) {
    int status = 0;
    while (const pid_t ended = std::max(0, waitpid(-1, &status, WNOHANG))) {
      if (ended == helper) take_status(running.end_of_helper.emplace(), status);
      if (ended != child) continue;
      take_status(end, status);
      return end;
    }
    const double left =
        request.timeout_seconds ? *request.timeout_seconds - seconds_since(start) : 1;
    if (left <= 0 || (request.meanwhile && !request.meanwhile(running))) {
      kill_descendants(unrelated_children());
      end.how = ending::cause::timed_out;
      return end;
    }
    if (seconds_since(start) >= next_poll) {
      const auto poll_began = clock::now();
      std::set<pid_t> not_the_programs = unrelated_children();
      not_the_programs.insert(helper);
      if (request.on_poll) request.on_poll(our_descendants(not_the_programs));
      // Reading /proc is slow on a host with many processes, so it gets at most a twentieth of the
      // time.
      next_poll = seconds_since(start) +
                  std::max(std::min(next_poll / 2, 1.0), 20 * seconds_since(poll_began));
    }
    const std::vector<int> received = signals.take(
        std::clamp(next_poll - seconds_since(start), 0.0, std::min(left, longest_pause)));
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

ending start_and_wait(const launch& request, const held_signals& signals,
                      const std::set<pid_t>& earlier_children) {
  forked_child child(request, signals);
  // The relay must exist before the program starts, which may signal its group at once.
  signal_relay relay(signals, child.pid());
  if (const std::optional<ending> failure = child.start()) return *failure;
  return wait_for(child.pid(), request, signals, relay, earlier_children);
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

void become_process(const launch& request) {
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
}

ending run_process(const launch& request) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const std::set<pid_t> earlier_children = children_if_any();
  const held_signals signals;
  ending end = start_and_wait(request, signals, earlier_children);
  end.interrupted = take_waiting_signals(signals, 0) || end.interrupted;
  const auto ended_at = clock::now();
  while (
      !end.interrupted && request.should_keep_waiting &&
      request.should_keep_waiting(end, seconds_since(ended_at), running_orphans(earlier_children)))
    end.interrupted = take_waiting_signals(signals, 0.02);
  if (request.kills_what_is_left) kill_descendants(earlier_children);
  return end;
}

pid_t parent_of_process(pid_t process) {
  const auto status = status_in(fmt::format("/proc/{}", process));
  return status && status->state != 'Z' ? status->parent : 0;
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
