#pragma once

#include "predict/recording/run_set.hpp"
#include "script/language/case_file.hpp"

// A recorded case is stale if its program no longer allocates what the case says.

namespace vramledger {

// Follows the name of a counted term that fits no formula.
inline constexpr std::string_view approximate_term_suffix = " (approximate)";

// How a program's run differs from its recorded case, at that size and with as many steps. None if
// they agree.
std::optional<staleness> staleness_of(const case_file& file, const sized_run& run);

// Whether a script of each block gives every run to the byte, but for its approximate sizes.
bool reproduces(const case_file& file, const run_set& all);

}  // namespace vramledger
