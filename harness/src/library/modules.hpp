#pragma once

#include <string>

#include "common/base/modules.hpp"

// The modules that libvramledger loads when it needs them.
namespace vramledger {

// The path of a file in the folder from which libvramledger was loaded.
std::string file_beside_library(const char* name);

inline std::string say_missing(const char* name) {
  return std::string(name) + " of this release is not beside libvramledger";
}

}  // namespace vramledger
