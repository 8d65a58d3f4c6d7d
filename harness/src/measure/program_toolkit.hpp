#pragma once

#include <string>

namespace vramledger {

// The CUDA release that a program was built with: "13.0", only "13" from a wheel's library, or
// "unknown". `runtime_file` is its libcudart, or else the program.
std::string toolkit_of(const std::string& runtime_file);

}  // namespace vramledger
