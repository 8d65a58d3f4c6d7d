#pragma once

#include "gate/baselines/baseline.hpp"

// Whether a run did the same work as its baseline's. Each answer is empty if it did.

namespace vramledger {

// With these, the figures cannot be compared.
std::string workload_changes(const baseline& stored, const measured_run& run);

// With these a rise fails, but nothing passes.
std::string argument_changes(const baseline& stored, const measured_run& run);

// These may explain a rise of `measured`.
std::string software_changes(const software& stored, const software& now);

// The matrix products that torch.compile padded in one of two runs, and not in the other.
struct padding_change {
  std::vector<std::string> names;
  double bytes = 0;
};

padding_change padding_change_between(const measurement& now, const measurement& stored);

// Whether the run has the loop that its baseline took for the step, so that their levels in it can
// be compared.
bool can_compare_steps(const baseline& stored, const measured_run& run);

// The run's figures by that loop if it has them, and otherwise by its own step.
const measurement& figures_to_judge(const baseline& stored, const measured_run& run);

// The run sees into a framework's pool, and the baseline did not. Its `pooled`, if it has that, is
// what the program reported by itself.
inline bool newly_sees_a_framework(const measurement& now, const measurement& stored) {
  return !sees_into_a_framework(stored) && now[gauge::pooled].known() && sees_into_a_framework(now);
}

}  // namespace vramledger
