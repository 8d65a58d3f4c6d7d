#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace vramledger {

using variable_map = std::map<std::string, std::string>;

// As the program will see it: from `variables`, or else inherited from us. None if it is not set,
// which to Kokkos is not the same as empty.
std::optional<std::string> programs_variable(const variable_map& variables, const char* name);

// The build tree and an install have the same layout.
std::filesystem::path watcher_library();

// Has the driver, NVTX and Python load the watcher. `variables` are those that the program
// gets besides ours, and what it has of its own in either stays in effect.
void add_ways_in(variable_map& variables);

}  // namespace vramledger
