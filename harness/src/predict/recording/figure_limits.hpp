#pragma once

#include "predict/recording/run_set.hpp"

// An outline leaves blocks out, and an estimate errs high, so a program could grow unnoticed below
// either. Such a case therefore stores the figures that `exec` gates, at its largest size.

namespace vramledger {

// Takes two runs at one size, whose differences show which lines vary from run to run.
figure_limits limits_for(const measured_run& one, const measured_run& other);

// The arrays that take a run above the limits of its case, or that newly leak.
std::vector<stale_array> excess_over_limits(const recording_facts& recorded,
                                            const measured_run& run);

}  // namespace vramledger
