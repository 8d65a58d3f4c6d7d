#pragma once

#include <algorithm>
#include <string_view>

// A minimal tokenizer, for the positions that the library's parser does not give. A token is a
// quoted string, or else one byte. Both functions stop at the end of a truncated text.

namespace vramledger {

inline constexpr const char* json_blanks = " \t\r\n";

inline std::size_t end_of_json_token(std::string_view text, std::size_t start) {
  std::size_t last = start;
  if (text[start] == '"') {
    for (++last; last < text.size() && text[last] != '"'; ++last)
      last += text[last] == '\\' ? 1 : 0;
  }
  return std::min(last + 1, text.size());
}

// Skips blanks and comments.
inline std::size_t next_json_token(std::string_view text, std::size_t from) {
  for (;;) {
    from = std::min(text.find_first_not_of(json_blanks, from), text.size());
    if (from == text.size() || text[from] != '/') return from;
    const bool is_block = text.substr(from).starts_with("/*");
    from = is_block ? std::min(text.find("*/", from + 2), text.size()) + 2
                    : text.find_first_of("\r\n", from);
  }
}

}  // namespace vramledger
