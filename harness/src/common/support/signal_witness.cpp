#include "common/support/signal_witness.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <fstream>

namespace vramledger {
namespace {

void end_witness(pid_t witness) {
  // If someone else has killed it and we have reaped it, its pid may be another process's by now.
  if (witness < 0 || waitpid(witness, nullptr, WNOHANG) != 0) return;
  kill(witness, SIGKILL);
  waitpid(witness, nullptr, 0);
}

}  // namespace

signal_witness::~signal_witness() {
  end_witness(pid_);
}

void signal_witness::start() {
  std::array<int, 2> ends{};
  pid_ = -1;
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  const descriptor input(ends[0]);
  descriptor lifeline(ends[1]);
  pid_ = fork();
  if (pid_ == 0) {
    close(lifeline.get());
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(input.get(), stream);
    // Become `cat`, or `pkill vramledger` would hit the witness too, and look like a signal to the
    // group.
    const std::array<char*, 1> no_variables{};
    execle("/bin/cat", "cat", nullptr, no_variables.data());
    char nothing = 0;
    _exit(static_cast<int>(read(STDIN_FILENO, &nothing, 1)));
  }
  lifeline_ = std::move(lifeline);
}

std::set<int> signal_witness::take() {
  if (signals_in_status(pid_, "ShdPnd").empty()) return {};
  // Pending signals cannot be cleared from outside, so the witness is replaced. The new one starts
  // first, so that no signal is missed.
  const pid_t used = pid_;
  const descriptor keeps_it_alive = std::move(lifeline_);
  start();
  std::set<int> pending = signals_in_status(used, "ShdPnd");
  end_witness(used);
  return pending;
}

std::set<int> signals_in_status(pid_t process, std::string_view field) {
  std::set<int> numbers;
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);) {
    if (!line.starts_with(field)) continue;
    std::uint64_t bits = std::stoull(line.substr(field.size() + 1), nullptr, 16);
    for (int number = 1; bits != 0; ++number, bits >>= 1) {
      if ((bits & 1) != 0) numbers.insert(number);
    }
  }
  return numbers;
}

}  // namespace vramledger
