#pragma once

#include <filesystem>

#include "common/data/invocation.hpp"
#include "common/data/program.hpp"

namespace vramledger {

// Reads the program's input files. Throws input_error for one that cannot be read, and for a glob
// that ignores no argument. `project` is the folder that holds the baselines' folder.
invocation invocation_of(const program& watched, const std::filesystem::path& project);

}  // namespace vramledger
