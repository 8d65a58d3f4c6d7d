#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace vramledger {

using variable_map = std::map<std::string, std::string>;

// A variable as the program will see it: from `variables`, or else inherited from us. None if it is
// unset, which Kokkos treats differently from empty.
std::optional<std::string> variable_in_program(const variable_map& variables, const char* name);

// The path of the watcher, relative to this executable in both the build tree and an install.
std::filesystem::path watcher_library();

// Adds the variables that make the driver, NVTX and Python load the watcher. The program's own
// PYTHONPATH stays in effect, after ours.
void add_injection_variables(variable_map& variables);
// Takes them out of our own environment.
void remove_injection_variables();

// A list of tools, with semicolons between them, without the watcher `tool`. Under an outer
// `vramledger exec`, the list already has one.
std::string other_tools(std::string_view list, std::string_view tool);

}  // namespace vramledger
