#pragma once

#include <cstdint>
#include <string>

namespace vramledger {

inline void append_as_utf8(std::string& text, std::uint32_t code) {
  const unsigned following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const unsigned lead = following == 0 ? 0 : 0xff80U >> following;
  text += static_cast<char>(lead | code >> (6 * following));
  for (unsigned next = following; next-- > 0;)
    text += static_cast<char>(0x80U | (code >> (6 * next) & 0x3fU));
}

}  // namespace vramledger
