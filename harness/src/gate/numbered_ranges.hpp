#pragma once

#include <vector>

#include "gate/owners.hpp"

// A code may number its ranges by the step: solve_0, solve_1 and so on. A leak in them is then one
// block in each of many ranges, and no single owner grows.

namespace vramledger {

// The same array or line in all those ranges, as one.
struct numbered_owner {
  block_group sum;  // its range is like "solve_*"
  std::vector<const owner*> members;
};

// Those of which several members took memory after the warm-up and kept it, the largest first.
std::vector<numbered_owner> numbered_owners_among(const std::vector<owner>& owners);

}  // namespace vramledger
