#pragma once

#include "cli/options.hpp"
#include "cli/stored_results.hpp"
#include "report/wording.hpp"

namespace vramledger {

// Approves from the run's result file if it writes one, since that needs no GPU; otherwise by
// running the case again.
update_command update_hint_for(const options& given);

// For stored results.
update_command update_hint_from(const options& given, result_origins origins);

}  // namespace vramledger
