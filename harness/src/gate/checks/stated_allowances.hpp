#pragma once

#include "gate/checks/table.hpp"
#include "gate/judgement.hpp"

// Tells the user how much room a run had, and how much of it the run used.

namespace vramledger {

// The allowances of the whole run's figures, and any other allowance that was used.
std::vector<stated_allowance> allowances_in(const table& compared);

// The smallest rise that would have failed. None if no peak was compared.
std::optional<margin> margin_in(const table& compared);

// Adds a note for each reason that hid more than 1% of a figure. It names the largest such rise.
void note_what_allowances_hid(const table& compared, std::vector<std::string>& notes);

}  // namespace vramledger
