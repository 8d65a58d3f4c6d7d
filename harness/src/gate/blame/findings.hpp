#pragma once

#include "gate/checks/table.hpp"

// Turns what failed into findings.

namespace vramledger {

// A finding for each row that fails, with its suspects. The most informative come first.
std::vector<finding> findings_in(const table& compared);

// For a process that ran out of memory, died or is new, unless the baseline's did the same.
std::vector<finding> findings_on_process(const measured_run& run, const stored_baselines& stored);

// None if the run is within its budget. The cause is that of a risen peak among `findings`, if
// there is one.
std::optional<finding> budget_finding(const measured_run& run,
                                      const std::vector<finding>& findings);

}  // namespace vramledger
