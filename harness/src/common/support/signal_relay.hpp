#pragma once

#include <csignal>
#include <map>
#include <optional>
#include <vector>

#include "common/support/signal_witness.hpp"

// Passes our signals on to a child program.

namespace vramledger {

// Blocks all signals that other processes can send, so that a loop can take them synchronously.
class held_signals {
 public:
  held_signals();
  held_signals(const held_signals&) = delete;
  held_signals& operator=(const held_signals&) = delete;
  ~held_signals() { restore(); }

  // Restores the signal mask and the handlers that we inherited. A child calls this before its
  // exec.
  void restore() const;
  // Waits up to `seconds` for a signal, and returns all that are pending. SIGCHLD ends the wait,
  // but is not returned.
  [[nodiscard]] std::vector<int> take(double seconds) const;
  [[nodiscard]] bool was_ignored(int number) const;
  // Whether the signal may make a program stop early and still exit with 0, so that the run cannot
  // pass.
  [[nodiscard]] bool interrupts_the_run(int number) const;

 private:
  sigset_t held_{};
  sigset_t mask_before_{};
  std::map<int, struct sigaction> actions_before_;
};

// Makes sure that a program gets each of our signals once. The program shares our process group, to
// keep the terminal, so it already has the signals that were sent to the group.
class signal_relay {
 public:
  signal_relay(const held_signals& signals, pid_t program) : signals_(signals), program_(program) {}

  // Passes on `received`, which may be empty, and any signals that follow shortly. Returns them
  // all.
  std::vector<int> pass_on(std::vector<int> received);
  // After Ctrl-Z the shell waits for us to stop. We do so only once the program has stopped.
  void stop_if_program_stopped();
  [[nodiscard]] pid_t witness() const { return witness_.pid(); }

 private:
  const held_signals& signals_;
  pid_t program_;
  signal_witness witness_;
  std::optional<int> stop_signal_;
};

}  // namespace vramledger
