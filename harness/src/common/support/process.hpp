#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

// Runs a child program, with a time-out and with our signals passed on.

namespace vramledger {

struct ending {
  enum class cause { exited, signalled, timed_out, not_started };
  cause how = cause::exited;
  int code = 0;              // the status, the signal or errno
  bool interrupted = false;  // we too were asked to stop
  pid_t pid = 0;

  [[nodiscard]] bool clean() const { return how == cause::exited && code == 0; }
  // Completes "the program ...".
  [[nodiscard]] std::string describe() const;
};

struct launch;

// A program that runs, and one helper at a time that runs beside it.
struct running_program {
  pid_t pid = 0;
  std::function<void(const launch&)> start_helper;
  std::optional<ending> end_of_helper;  // none while it runs
};

struct launch {
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;  // added to ours
  std::string folder;
  std::optional<double> timeout_seconds;
  // Where a file is not given, the program inherits our stream.
  std::string output_file;  // gets standard error too, unless that has a file of its own
  std::string error_file;
  std::string input_file;
  // Called with the program's descendants while it runs: after 50 ms, and then ever less often.
  std::function<void(const std::set<pid_t>&)> on_poll;
  // Called every few milliseconds while it runs. If the answer is false, it ends as by a time-out.
  std::function<bool(const running_program&)> meanwhile;
  // Polled after the program has ended, with the seconds since then and the descendants that still
  // run. run_process returns once the answer is false.
  std::function<bool(const ending&, double, const std::set<pid_t>&)> should_keep_waiting;
  bool kills_what_is_left = false;           // after that
  bool prints_to_stderr = false;             // its standard output goes there too
  std::vector<std::string> unset_variables;  // removed from our environment
};

// Runs a program in our process group. It gets each signal once, whether the signal is sent to us
// or to the group. A time-out kills its descendants too.
ending run_process(const launch& request);

// Replaces this process by the program. It returns only if that fails, with the reason in errno.
void become_process(const launch& request);

// 0 if the process is gone, or has ended and only waits for its parent to notice.
pid_t parent_of_process(pid_t process);

// As `ps` shows it; empty if the process is gone.
std::string name_of_process(pid_t process);

// How to call this program from the current folder: by its name if the PATH finds it.
std::string own_command();

}  // namespace vramledger
