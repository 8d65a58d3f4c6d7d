#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace vramledger {

struct launch {
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;  // added to ours
  std::string folder;
  std::optional<double> timeout_seconds;
  std::string output_file;  // gets its standard output and error, unless empty
};

struct ending {
  enum class cause { exited, signalled, timed_out, not_started };
  cause how = cause::exited;
  int code = 0;              // the status, the signal or errno
  bool interrupted = false;  // we too were asked to stop

  [[nodiscard]] bool clean() const { return how == cause::exited && code == 0; }
  // Completes "the program ...".
  [[nodiscard]] std::string describe() const;
};

// Runs a program on our own standard streams, passing signals on to it. A time-out ends its
// descendants too.
ending run_process(const launch& request);

}  // namespace vramledger
