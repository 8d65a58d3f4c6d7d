#pragma once

#include <functional>
#include <string>

#include "data/measurement.hpp"
#include "ledger/accounts.hpp"

namespace vramledger {

// Fills in the name and place of a site that the ledger knows only by its call stack.
using site_namer = std::function<void(account_id, block_group&)>;

// With no device, only the steps and ranges are known.
measurement summarize(const ledger_state& state, std::optional<device_id> device,
                      const site_namer& name_site = {});

// Whether a state from a file can be summarized: the process may have scribbled on it.
bool is_sound(const ledger_state& state);

}  // namespace vramledger
