#pragma once

#include "gate/blame/blame_finder.hpp"
#include "gate/checks/table.hpp"

// Puts growth into words.

namespace vramledger {

// Of a program's lines, each on its own clock: one for each range and kind.
std::vector<finding> findings_on_trends(const table& compared);

// From step to step: a script's, a scope's, and that of a program's totals which no line owns.
void add_growth(std::vector<finding>& findings, const table& compared, gauge measure,
                const std::vector<blamed_range>& blamed);

}  // namespace vramledger
