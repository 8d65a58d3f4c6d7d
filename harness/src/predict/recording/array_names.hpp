#pragma once

#include <string>
#include <string_view>

#include "common/data/block_trace.hpp"

// Names the arrays of a recorded script from the program's source lines.

namespace vramledger {

// What a person would call a site's array: its label, or else what its line assigns, declares or
// allocates, or else its function.
std::string array_name_of(const trace_site& site);

// Arrays of one name that are live together are "buffer", "buffer#2" and so on. They form the
// family "buffer".
inline std::string family_of(std::string_view name) {
  return std::string(name.substr(0, name.find('#')));
}

// "definitions.cpp:12", or empty.
std::string source_of(const call_site& site);
// The site's function, without its namespaces and template arguments.
std::string plain_function_of(const call_site& site);

}  // namespace vramledger
