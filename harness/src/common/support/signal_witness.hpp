#pragma once

#include <sys/types.h>

#include <set>

#include "common/base/posix.hpp"

namespace vramledger {

// A signal does not tell whether it was sent to us or to our whole process group. So an idle child
// stays in the group with all signals blocked. What is pending there was not sent to us alone.
class signal_witness {
 public:
  // The caller has blocked the signals.
  signal_witness() { start(); }
  signal_witness(const signal_witness&) = delete;
  signal_witness& operator=(const signal_witness&) = delete;
  ~signal_witness();

  // The signals that it has got since the last call. Its pid may change.
  std::set<int> take();
  [[nodiscard]] pid_t pid() const { return pid_; }

 private:
  void start();

  pid_t pid_ = -1;
  descriptor lifeline_;  // it ends when this is closed, so it never outlives us
};

// A set of signals in /proc/PID/status, such as "SigIgn". Empty if the process is gone.
std::set<int> signals_in_status(pid_t process, std::string_view field);

}  // namespace vramledger
