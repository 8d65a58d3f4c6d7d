#pragma once

#include <string>

#include "common/support/process.hpp"

namespace vramledger {

// Has Kokkos load `tool` before the user's own, unless that could keep the program from starting.
void put_kokkos_tool_first(const std::string& tool, launch& request);

}  // namespace vramledger
