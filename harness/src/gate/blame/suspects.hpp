#pragma once

#include <string>
#include <vector>

#include "gate/checks/owners.hpp"
#include "gate/finding.hpp"

namespace vramledger {

inline constexpr std::size_t most_suspects = 5;

// A range whose own blocks account for a rise.
struct blamed_range {
  std::string range;
  double value = 0;
  double stored = 0;
  cause_id cause;
  std::vector<suspect> suspects;
  double block_bytes = 0;  // of the first suspect
};

// The line that holds just the rise, or else the one that holds most.
const block_group& line_behind(const owner& changed, number which);

// "40 blocks live, 1.25 MiB": what a line holds that bears on a figure.
std::string holdings_of(const block_group& group, number which);

// Names an owner whose figure has changed. It gives no line that it is not sure of.
suspect suspect_for(const owner& changed, number which);

// "PyTorch's pool".
std::string pool_title(const owner& memory);
// The lines at which a pool or a cache took more than it did. `then` may be null.
blamed_range blame_for_pool(const owner& memory, const measurement& now, const measurement* stored);

}  // namespace vramledger
