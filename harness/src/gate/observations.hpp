#pragma once

#include <string>
#include <vector>

#include "gate/baseline.hpp"

namespace vramledger {

// What is worth saying of a run though it fails nothing: late allocations, improvements, ranges
// that came or went, suppressed memory.
std::vector<std::string> observations_on(const measured_run& whole_run, const reference* stored,
                                         const std::vector<finding>& findings);

// How the run's software differs from the baseline's; empty if it doesn't.
std::string software_changes(const software& before, const software& now);

// The largest piles that are no leak, the arrays that grow, and libraries' caches: a line each.
std::vector<std::string> describe_stored_piles(const measurement& figures);

}  // namespace vramledger
