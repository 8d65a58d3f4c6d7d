#pragma once

#include "common/data/measured_run.hpp"
#include "common/data/program.hpp"
#include "ledger/clock_state.hpp"

namespace vramledger {

// Flags that name those of the program's own ranges which look like steps. Empty if none does.
std::string ranges_like_steps(const measurement& figures);

// Says so if a run has no steps, or too few. Unless it `must_step`, that is no fault.
void remark_on_steps(measured_run& run, const program& watched, const clock_state& clock,
                     bool must_step);

}  // namespace vramledger
