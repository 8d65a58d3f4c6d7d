#pragma once

#include "predict/recording/run_set.hpp"

// An outline leaves blocks out, and an estimate lies high, so a program could grow unseen below
// either. Such a case therefore keeps the figures that `exec` gates, from its largest size.

namespace vramledger {

// From two runs at one size, which show whose sizes vary by themselves.
figure_limits limits_for(const measured_run& one, const measured_run& other);

// The arrays by which a run passes the limits of its case, or which newly leak.
std::vector<stale_array> excess_over_limits(const recording_facts& recorded,
                                            const measured_run& run);

}  // namespace vramledger
