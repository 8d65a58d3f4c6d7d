#pragma once

#include <vector>

#include "gate/baseline.hpp"

namespace vramledger {

// Findings of drift, growth, steady, peak and left, the most telling first. Whatever the reference
// lacks, or everything if it is null, is held to the no-baseline limits.
std::vector<finding> check_figures(const measured_run& whole_run, const reference* stored);

// A broken budget takes its cause from a risen peak among `findings`, if there is one.
std::vector<finding> check_budget(const measured_run& run, const std::vector<finding>& findings);

}  // namespace vramledger
