#pragma once

#include "measure/explain/run_sites.hpp"

namespace vramledger {

// Adds what the process holds besides its live blocks, and what a change would save. Both are
// sorted by size. `result` must have its peak.
void add_besides(explanation& result, const measured_run& run);
void add_savings(explanation& result, const explained_ledger& source, const run_sites& sites,
                 const measured_run& run);

}  // namespace vramledger
