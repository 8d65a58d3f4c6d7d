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
  // Polled after the program has exited with 0, with the seconds since then and the descendants
  // that still run. run_process returns once the answer is false.
  std::function<bool(double, const std::set<pid_t>&)> should_keep_waiting;
  std::vector<std::string> unset_variables;  // removed from our environment
};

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

// Runs a program in our process group. It gets each signal once, whether the signal is sent to us
// or to the group. A time-out kills its descendants too.
ending run_process(const launch& request);

// As `ps` shows it; empty if the process is gone.
std::string name_of_process(pid_t process);

// How to call this program from the current folder: by its name if the PATH finds it.
std::string own_command();

}  // namespace vramledger
