#pragma once

#include "gate/blame/blame_finder.hpp"
#include "gate/checks/table.hpp"

// Writes the findings of the growth check.

namespace vramledger {

// For a program's lines that leak, are resized or pile up: one finding for each range and kind.
std::vector<finding> findings_on_trends(const table& compared);

// For growth from step to step: in a script, in a scope, or in a program's total that no line
// explains.
void add_growth(std::vector<finding>& findings, const table& compared, gauge measure,
                const std::vector<blamed_range>& blamed);

}  // namespace vramledger
