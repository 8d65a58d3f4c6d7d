#pragma once

#include "common/data/measured_run.hpp"
#include "ledger/catalog/range_table.hpp"
#include "measure/summary/stack_naming.hpp"
#include "measure/summary/step_timeline.hpp"

// Turns a ledger into a `measurement`.

namespace vramledger {

struct summary_options {
  stack_namer* namer = nullptr;  // names the groups that have only a call stack
  step_search search;
  std::optional<step_timeline> steps;  // if set, `search` is not used
  bool runs_python = false;
  bool has_no_loop = false;  // the user gave --no-step, so no pile counts as a leak
};

// With no device, only the steps and ranges are known.
measurement summarize(const ledger_state& state, const range_table& ranges,
                      std::optional<device_id> device, const summary_options& options = {});

// Gives a watched run a fault for each way in which its ledger ran out of room.
void add_shortage_faults(measured_run& run, const shortages& ran_out);

}  // namespace vramledger
