#pragma once

#include <map>

#include "cli/options.hpp"
#include "report/wording.hpp"

namespace vramledger {

// Approves from the run's result file if it writes one, since that needs no GPU; otherwise by
// running the case again.
update_command update_hint_for(const options& given);

// For stored results. `files` gives each entry's file, by profile and name.
update_command update_hint_from(const options& given,
                                std::map<std::pair<std::string, std::string>, std::string> files);

}  // namespace vramledger
