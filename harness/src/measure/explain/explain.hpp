#pragma once

#include "common/data/measured_run.hpp"
#include "ledger/catalog/range_table.hpp"
#include "measure/summary/stack_naming.hpp"
#include "measure/summary/step_timeline.hpp"

// Turns a ledger's `slice_state` into an `explanation`.

namespace vramledger {

struct explained_ledger {
  [[nodiscard]] const device_slices& slices() const { return state.sliced.devices[device]; }

  const ledger_state& state;
  const range_table& ranges;
  device_id device = 0;
  stack_namer* namer = nullptr;  // null for a script. It must have learned the run's stacks.
  kernel_id step_row = clock_state::all_calls;  // the kernel that is the step, if one is
};

// `run` must have its figures, its blind pools and its faults. None if the ledger has nothing on
// the device.
std::optional<explanation> explain_run(explained_ledger source, const measured_run& run);

}  // namespace vramledger
