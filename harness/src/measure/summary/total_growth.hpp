#pragma once

#include "measure/summary/site_figures.hpp"

namespace vramledger {

// A program's totals grow by what their lines do, since timing and varying batches can tilt a total
// though nothing piles up. What has no line is sought in each of the run's loops: the driver's own
// memory, and a pool that reports only its total.
void explain_growth_of_totals(measurement& result, std::vector<site_figures>& lines,
                              const ledger_state& state, device_id device,
                              const step_timeline& steps);

}  // namespace vramledger
