#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace vramledger {

// "a::b:" gives "a" and "b" for ':'. The parts point into `text`.
inline std::vector<std::string_view> nonempty_parts(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

}  // namespace vramledger
