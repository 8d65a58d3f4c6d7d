#pragma once

#include "gate/baselines/baseline.hpp"

// Finds out whether a run did the same work as its baseline. Each text is empty if it did.

namespace vramledger {

// Changes after which the figures cannot be compared, such as other inputs or ranks.
std::string workload_changes(const baseline& stored, const measured_run& run);

// Changed arguments or variables. A rise still fails, but the run cannot pass.
std::string argument_changes(const baseline& stored, const measured_run& run);

// Another driver or toolkit, which may explain a rise of `measured`.
std::string software_changes(const software& stored, const software& now);

// The matrix products that torch.compile padded in one of two runs, and not in the other.
struct padding_change {
  std::vector<std::string> names;
  double bytes = 0;
};

padding_change padding_change_between(const measurement& now, const measurement& stored);

// Whether the run has the loop that was the baseline's step. Only then can `steady` and the peak of
// the steps be compared.
bool can_compare_steps(const baseline& stored, const measured_run& run);

// The run's figures cut by the baseline's step if it has that loop, and otherwise by its own step.
const measurement& figures_to_judge(const baseline& stored, const measured_run& run);

// Whether the run sees into a framework's pool and the baseline did not. Any `pooled` in the
// baseline is then only what the program reported itself.
inline bool newly_sees_a_framework(const measurement& now, const measurement& stored) {
  return !tracks_framework_pool(stored) && now[gauge::pooled].known() && tracks_framework_pool(now);
}

}  // namespace vramledger
