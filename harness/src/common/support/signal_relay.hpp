#pragma once

#include <csignal>
#include <map>
#include <optional>
#include <vector>

#include "common/support/signal_witness.hpp"

namespace vramledger {

// Holds back the signals that others can send us, so that a loop can take them in turn.
class held_signals {
 public:
  held_signals();
  held_signals(const held_signals&) = delete;
  held_signals& operator=(const held_signals&) = delete;
  ~held_signals() { restore(); }

  // Blocks and ignores just those that we inherited so. A child calls this before its exec.
  void restore() const;
  // All that are pending, once the first has come or the time is up. SIGCHLD only ends the wait.
  [[nodiscard]] std::vector<int> take(double seconds) const;
  [[nodiscard]] bool was_ignored(int number) const;
  // Whether a program that gets it may end early, and still exit with 0.
  [[nodiscard]] bool asks_to_end(int number) const;

 private:
  sigset_t held_{};
  sigset_t mask_before_{};
  std::map<int, struct sigaction> actions_before_;
};

// Sees to it that a program gets each of our signals once. It shares our process group, as it must
// to keep the terminal, so it has already got those that were sent to the group.
class signal_relay {
 public:
  signal_relay(const held_signals& signals, pid_t program) : signals_(signals), program_(program) {}

  // Takes what has just come, which may be nothing. Returns that with any that came soon after.
  std::vector<int> pass_on(std::vector<int> received);
  // After Ctrl-Z the shell waits for us to stop, which we do once the program has.
  void stop_if_the_program_has();
  [[nodiscard]] pid_t witness() const { return witness_.pid(); }

 private:
  const held_signals& signals_;
  pid_t program_;
  signal_witness witness_;
  std::optional<int> stop_signal_;
};

}  // namespace vramledger
