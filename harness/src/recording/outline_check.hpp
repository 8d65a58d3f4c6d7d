#pragma once

#include "recording/side_by_side.hpp"

namespace vramledger {

// The arrays by which a program differs from its outline at one of the outline's moments, or at its
// own peak. Empty if the totals agree at each.
std::vector<stale_array> differences_of_outline(const side_by_side& both);

}  // namespace vramledger
