#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace vramledger {

struct launch {
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;  // added to ours
  std::string folder;
  std::optional<double> timeout_seconds;
  // Where these are empty, it has our own streams.
  std::string output_file;  // gets standard error too, unless that has a file of its own
  std::string error_file;
  std::string input_file;
  // Called with its descendants while it runs, ever less often.
  std::function<void(const std::set<pid_t>&)> looks_at;
  // Asked again and again after the program has ended well: with the seconds since, and those of
  // its descendants that run on. The run lasts until it says no.
  std::function<bool(double, const std::set<pid_t>&)> waits_on;
  std::vector<std::string> unset_variables;  // of ours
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

// Runs a program on our own standard streams and in our process group. It gets each signal once,
// whether that is sent to us or to the group. A time-out ends its descendants too.
ending run_process(const launch& request);

// As `ps` shows it; empty if the process is gone.
std::string name_of_process(pid_t process);

// How to call this program from the current folder: by its name if the PATH finds it.
std::string own_command();

}  // namespace vramledger
