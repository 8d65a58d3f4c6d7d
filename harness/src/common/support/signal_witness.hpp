#pragma once

#include <sys/types.h>

#include <set>

#include "common/base/posix.hpp"

namespace vramledger {

// A signal does not show whether it was sent to us or to our whole process group. So an idle child,
// the witness, stays in the group with all signals blocked. A signal that is pending there was sent
// to the group.
class signal_witness {
 public:
  // The caller has blocked the signals.
  signal_witness() { start(); }
  signal_witness(const signal_witness&) = delete;
  signal_witness& operator=(const signal_witness&) = delete;
  ~signal_witness();

  // The signals that the witness has received since the last call. Its pid may change.
  std::set<int> take();
  [[nodiscard]] pid_t pid() const { return pid_; }

 private:
  void start();

  pid_t pid_ = -1;
  descriptor lifeline_;  // a pipe whose closing ends the witness, so that it never outlives us
};

// A set of signals in /proc/PID/status, such as "SigIgn". Empty if the process is gone.
std::set<int> signals_in_status(pid_t process, std::string_view field);

}  // namespace vramledger
