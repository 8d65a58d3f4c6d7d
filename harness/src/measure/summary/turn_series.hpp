#pragma once

#include <span>
#include <vector>

#include "ledger/turn_timeline.hpp"

namespace vramledger {

// The `turn_timeline` of one site, or of several sites merged by time. Its figures are doubles,
// since the integers in a damaged ledger file could overflow.
struct turn_series {
  struct level {
    double blocks = 0;
    double bytes = 0;
  };

  // See `turn_stretch`.
  struct stretch {
    double time = 0;
    double turn_breaks = 0;
    double blocks_made = 0;
    double turns = 0;
    level fewest;
    level most;
  };

  std::vector<stretch> stretches;  // at most `turn_timeline::most_stretches`
  level latest;                    // just after its last allocation
  double first_time = 0;
  double last_free = 0;
  double blocks_left = 0;
  double largest_turn = 0;
  bool has_shown_cap = false;
};

turn_series series_of(std::span<const turn_timeline* const> timelines);

}  // namespace vramledger
