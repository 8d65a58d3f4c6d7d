#pragma once

#include <vector>

#include "common/data/measured_run.hpp"

namespace vramledger {

// Joins repeated runs of one case, each a list of entries, into one list that holds the highest of
// every figure and the spread between the runs.
std::vector<measured_run> merge_runs(const std::vector<std::vector<measured_run>>& runs);

}  // namespace vramledger
