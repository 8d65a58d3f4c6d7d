#pragma once

#include <functional>

#include "catalog/range_table.hpp"
#include "data/measured_run.hpp"
#include "ledger/state.hpp"

namespace vramledger {

// Fills in the name and place of a group that the ledger knows only by its call stack.
using group_namer = std::function<void(stack_id, block_group&)>;

// With no device, only the steps and ranges are known.
measurement summarize(const ledger_state& state, const range_table& ranges,
                      std::optional<device_id> device, const group_namer& name_group = {});

// Gives a watched run a fault for each way in which its ledger ran out of room.
void add_shortage_faults(measured_run& run, const shortages& ran_out);

}  // namespace vramledger
