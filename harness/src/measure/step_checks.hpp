#pragma once

#include "common/data/measured_run.hpp"
#include "common/data/program.hpp"
#include "ledger/clock_state.hpp"

namespace vramledger {

// Suggests --step flags for the program's own ranges that look like steps. Empty if none does.
std::string ranges_like_steps(const measurement& figures);

// Adds a note or a fault if a run has no steps, or too few. It is a fault only if `must_step`.
void check_steps(measured_run& run, const program& watched, const clock_state& clock,
                 bool must_step);

}  // namespace vramledger
