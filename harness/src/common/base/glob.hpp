#pragma once

#include <fnmatch.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace vramledger {

// Only * and ? are special. Brackets match themselves, since case names contain them.
[[gnu::noinline]] inline bool glob_matches(std::string_view pattern, const std::string& text) {
  // Most texts lack even the pattern's first plain part, which is far cheaper to find out.
  const std::string_view rest =
      pattern.substr(std::min(pattern.find_first_not_of("*?"), pattern.size()));
  if (text.find(rest.substr(0, rest.find_first_of("*?"))) == std::string::npos) return false;
  std::string escaped;
  for (const char letter : pattern) {
    if (letter == '[' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return fnmatch(escaped.c_str(), text.c_str(), 0) == 0;
}

inline bool matches_any(const auto& patterns, const std::string& text) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return !pattern.empty() && glob_matches(pattern, text);
  });
}

}  // namespace vramledger
