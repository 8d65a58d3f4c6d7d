#pragma once

#include "measure/summary/site_figures.hpp"

namespace vramledger {

// Limits the growth of a program's gauges to that of their lines, since timing and varying batches
// can tilt a total though nothing piles up. Then looks in each of the run's loops for growth that
// has no line: the driver's own memory, and a pool that reports only its total.
void explain_growth_of_totals(measurement& result, std::vector<site_figures>& lines,
                              const ledger_state& state, device_id device,
                              const step_timeline& steps);

}  // namespace vramledger
