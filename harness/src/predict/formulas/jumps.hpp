#pragma once

#include "predict/formulas/series.hpp"

namespace vramledger {

// Where a formula jumps as one variable rises from `least` to `most`, with the others as in `at`.
// Each result is the last value before a jump: 300 and 600 for "(m + 299) / 300". It finds at most
// 32 jumps, and none under 1%.
std::vector<std::int64_t> jumps_of(const std::string& formula,
                                   const std::vector<std::string>& variables, point at,
                                   std::size_t variable, std::int64_t least, std::int64_t most);

}  // namespace vramledger
