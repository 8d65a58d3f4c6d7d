#pragma once

#include <string>
#include <vector>

#include "gate/checks/owners.hpp"
#include "gate/finding.hpp"

// Chooses the source line to show for an owner, and describes what it holds.

namespace vramledger {

inline constexpr std::size_t most_suspects = 5;

// A range whose own blocks explain a rise. `value` and `stored` are what they hold now and in the
// baseline.
struct blamed_range {
  std::string range;
  double value = 0;
  double stored = 0;
  cause_id cause;
  std::vector<suspect> suspects;
  double block_bytes = 0;  // of the first suspect
};

// Of the owner's lines, the one that holds exactly the rise, or else the one that holds most.
const block_group& line_behind(const owner& changed, number which);

// What a line holds that matters to the figure `which`: "40 blocks live, 1.25 MiB".
std::string holdings_of(const block_group& group, number which);

inline suspect suspect_at(const block_group& line, std::string detail) {
  return {.range = line.range,
          .name = line.name,
          .place = line.place,
          .detail = std::move(detail),
          .site = line.site};
}

// Describes an owner whose figure has changed. It names a line only if it is sure of that line.
suspect suspect_for(const owner& changed, number which);

// "PyTorch's pool".
std::string pool_title(const owner& memory);
// The lines at which a pool or a cache took more than in the baseline. `stored` may be null.
blamed_range blame_for_pool(const owner& memory, const measurement& now, const measurement* stored);

}  // namespace vramledger
