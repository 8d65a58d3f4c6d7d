#pragma once

#include <string_view>

namespace vramledger {

// Fortran pads names with blanks.
inline std::string_view without_padding(std::string_view name) {
  return name.substr(0, name.find_last_not_of(' ') + 1);
}

}  // namespace vramledger
