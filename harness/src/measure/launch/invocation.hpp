#pragma once

#include <filesystem>

#include "common/data/invocation.hpp"
#include "common/data/program.hpp"

namespace vramledger {

// Describes a program's arguments, and hashes its input files. Throws input_error for a file that
// cannot be read, and for an ignore glob that matches no argument. `project` is the folder that
// holds the baselines' folder.
invocation invocation_of(const program& watched, const std::filesystem::path& project);

}  // namespace vramledger
