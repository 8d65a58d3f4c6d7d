#pragma once

#include "predict/recording/trace_comparison.hpp"

// Checks whether a program still matches its recorded outline.

namespace vramledger {

// The arrays by which a program differs from its outline at one of the outline's moments, or at its
// own peak. Empty if the totals agree at each.
std::vector<stale_array> differences_of_outline(const trace_comparison& compared);

// The arrays of which a program keeps more through its later steps than its outline ever holds. For
// an outline with no stored limits, this is the only check of what lies below its moments.
std::vector<stale_array> kept_beyond_outline(const trace_comparison& compared, std::int64_t steps);

}  // namespace vramledger
