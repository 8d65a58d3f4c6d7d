#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/names.hpp"

namespace vramledger {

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

// How a program's steps are told. At most one is set. With none, the program's own marks count, and
// failing those the step is found from its launches.
struct step_wish {
  std::string range;
  std::string kernel;
  bool none = false;

  [[nodiscard]] int choices() const {
    return (range.empty() ? 0 : 1) + (kernel.empty() ? 0 : 1) + (none ? 1 : 0);
  }
};

// A program to watch.
struct program {
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  std::string folder;
  step_wish step;
  std::optional<std::int64_t> least_steps;
  std::optional<std::int64_t> warmup;
  std::vector<suppression> suppressions;
  std::vector<std::string> wrappers;           // globs of functions
  std::vector<std::string> inputs;             // files, from `folder`
  std::vector<std::string> opaque_pools;       // as `known_pools` spells them
  std::vector<std::string> ignored_arguments;  // globs
  bool is_traced = false;
  std::string output_file;  // gets what it prints, unless empty
};

}  // namespace vramledger
