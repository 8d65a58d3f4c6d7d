#pragma once

#include "gate/checks/table.hpp"

namespace vramledger {

// The rows that fail, each with its owners, the most telling first.
std::vector<finding> findings_in(const table& compared);

// Of a process that ran out of memory, died or is new, where the baseline's did not.
std::vector<finding> findings_on_process(const measured_run& run, const stored_baselines& stored);

// A broken budget takes its cause from a risen peak among `findings`, if there is one.
std::optional<finding> budget_finding(const measured_run& run,
                                      const std::vector<finding>& findings);

}  // namespace vramledger
