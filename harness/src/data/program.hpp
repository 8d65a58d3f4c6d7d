#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/names.hpp"

namespace vramledger {

struct suppression {
  enum class target : std::uint8_t { range, library, function, any };
  target kind = target::any;
  std::string pattern;

  // "library:libcublas*", or a bare pattern for any of the three.
  static suppression parse(const std::string& text);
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

// A program to watch.
struct program {
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  std::string folder;
  std::string step_range;
  std::optional<std::int64_t> least_steps;
  std::optional<std::int64_t> warmup;
  std::vector<suppression> suppressions;
};

}  // namespace vramledger
