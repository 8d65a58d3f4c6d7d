#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/names.hpp"

// How to run and watch a user's program, as its case file or the flags of `exec` describe it.

namespace vramledger {

// Keeps the blocks of the matching ranges, libraries or functions from being gated.
struct suppression {
  enum class target : std::uint8_t { range, library, function, any };
  target kind = target::any;
  std::string pattern;

  // "library:libcublas*", or a bare pattern for any of the three.
  static suppression parse(const std::string& text);
  [[nodiscard]] std::string text() const;
};

constexpr auto names_of(suppression::target) {
  return spellings("range", "library", "function", "any");
}

inline suppression suppression::parse(const std::string& text) {
  const std::size_t colon = text.find(':');
  const auto kind =
      colon == std::string::npos ? std::nullopt : named<target>(text.substr(0, colon));
  return kind ? suppression{*kind, text.substr(colon + 1)} : suppression{target::any, text};
}

inline std::string suppression::text() const {
  return std::string(name_of(kind)) + ":" + pattern;
}

// The user's choice of what a step is. At most one field is set. If none is, the program's own
// marks are the steps, or failing those a loop that is found from its launches.
struct step_choice {
  std::string range;   // --step
  std::string kernel;  // --step-kernel
  bool none = false;   // --no-step

  [[nodiscard]] int choices() const {
    return (range.empty() ? 0 : 1) + (kernel.empty() ? 0 : 1) + (none ? 1 : 0);
  }
};

struct program {
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  std::string folder;  // its working directory
  step_choice step;
  std::optional<std::int64_t> least_steps;  // a run with fewer steps is a fault
  std::optional<std::int64_t> warmup;
  std::vector<suppression> suppressions;
  std::vector<std::string> wrappers;  // globs of functions that allocate for their callers
  // Files whose contents the baseline depends on, relative to `folder`.
  std::vector<std::string> inputs;
  std::vector<std::string> opaque_pools;       // `known_pools` that may stay untracked
  std::vector<std::string> ignored_arguments;  // globs
  bool is_traced = false;                      // keep every allocation and free, for `record`
  bool is_profiled = false;                    // there will be no verdict
  std::string output_file;                     // receives the program's output, unless empty
};

}  // namespace vramledger
