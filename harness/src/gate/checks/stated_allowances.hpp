#pragma once

#include "gate/checks/table.hpp"
#include "gate/judgement.hpp"

namespace vramledger {

// Those of the run's own figures, and any other that was used.
std::vector<stated_allowance> allowances_in(const table& compared);

// None if no peak was compared.
std::optional<margin> margin_in(const table& compared);

// For each reason, the figure of which it hid most, if that is more than 1%.
void note_what_allowances_hid(const table& compared, std::vector<std::string>& notes);

}  // namespace vramledger
