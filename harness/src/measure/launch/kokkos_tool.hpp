#pragma once

#include <string>

#include "common/support/process.hpp"

namespace vramledger {

// Makes Kokkos load `tool` before the user's tools, unless that could stop the program starting.
void put_kokkos_tool_first(const std::string& tool, launch& request);

}  // namespace vramledger
