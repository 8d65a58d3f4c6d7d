#pragma once

#include "gate/baseline.hpp"

// Whether a run did the same work as its baseline's. Each answer is empty if it did.

namespace vramledger {

// With these, the figures cannot be compared.
std::string workload_changes(const baseline& before, const measured_run& run);

// With these they can, but a fall proves nothing.
std::string argument_changes(const baseline& before, const measured_run& run);

inline bool has_found_step(const measurement& figures) {
  return figures.kernel && figures.kernel->was_found;
}

// Whether the run has the loop that its baseline took for the step, so that their levels in it can
// be compared.
bool can_compare_steps(const baseline& before, const measured_run& run);

// The run's figures by that loop if it has them, and otherwise by its own step.
const measurement& figures_to_judge(const baseline& before, const measured_run& run);

// False for the figures of a release that judged a program's growth by its steps.
bool has_trends(const measurement& figures);

}  // namespace vramledger
