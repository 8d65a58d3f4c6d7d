#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "symbols/source_frame.hpp"

struct backtrace_state;

namespace vramledger {

enum class symbols_of { this_process, ended_process };

// Reads lines with libbacktrace, which is fast and needs nothing at run time.
class backtrace_reader {
 public:
  // A GCC that was built from source installs none.
  static const bool is_built_in;

  explicit backtrace_reader(symbols_of whose) : whose_(whose) {}

  // Innermost first. May be empty.
  std::vector<source_frame> frames_at(const std::string& module_path, std::uint64_t module_base,
                                      std::uint64_t address);

 private:
  [[maybe_unused]] symbols_of whose_;
  // libbacktrace has no call that frees these.
  std::map<std::string, backtrace_state*> states_;
  [[maybe_unused]] backtrace_state* newest_ = nullptr;
  [[maybe_unused]] std::uint64_t modules_at_newest_ = 0;
};

}  // namespace vramledger
