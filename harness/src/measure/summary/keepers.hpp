#pragma once

#include "measure/summary/site_figures.hpp"

namespace vramledger {

// Sets `call_site::kept_by` for each line whose pile has a known keeper.
void add_keepers(std::vector<site_figures>& lines, const ledger_state& state);

}  // namespace vramledger
