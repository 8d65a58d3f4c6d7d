#pragma once

#include "gate/checks/table.hpp"

namespace vramledger {

// Remarks on a run that fail nothing: late allocations, rises that allowances hid, improvements,
// and ranges that are new or gone.
std::vector<std::string> notes_on(const table& compared, const std::vector<finding>& findings);

}  // namespace vramledger
