#pragma once

#include <vector>

#include "gate/result.hpp"

namespace vramledger {

// Joins repeated runs of one case, each a list of entries, into one list that holds the highest of
// every figure and the spread between the runs.
std::vector<case_result> merge_runs(const std::vector<std::vector<case_result>>& runs);

}  // namespace vramledger
