#pragma once

#include "gate/checks/table.hpp"
#include "gate/judgement.hpp"

namespace vramledger {

// What is worth saying of a run though it fails nothing: late allocations, what allowances hid,
// improvements, and ranges that came or went.
std::vector<std::string> notes_on(const table& compared, const std::vector<finding>& findings);

// Those of the run's own figures, and any other that was used.
std::vector<stated_allowance> allowances_in(const table& compared);

// None if no peak was compared.
std::optional<margin> margin_in(const table& compared);

}  // namespace vramledger
