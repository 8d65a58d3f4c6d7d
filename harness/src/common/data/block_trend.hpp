#pragma once

#include <cstdint>
#include <optional>

#include "common/base/names.hpp"

// Whether a source line's blocks pile up. This is judged over the line's own allocations, so it
// does not depend on which loop is the step. A "turn" is a burst of allocations by the line with no
// launch, free or marked step in between.

namespace vramledger {

// The fewest repeats that can mean a leak. One or two more blocks may be a second or third buffer.
inline constexpr std::int64_t several_blocks = 3;
// The fewest repeats that are taken to come from a loop.
inline constexpr std::int64_t often = 8;

// Ordered by severity.
enum class trend_kind : std::uint8_t {
  level,    // the line's blocks do not pile up
  held,     // they pile up for a while and then stay, as a setup's arrays do
  cache,    // they pile up like a leak, but in a library's cache
  resized,  // their number is constant, but their size keeps growing
  leak,     // they pile up until the end of a loop that is not part of the setup
};

constexpr auto names_of(trend_kind) {
  return spellings("level", "held", "cache", "resized", "leak");
}

// How far a line's level rose, and how long the rise took.
struct lasting_rise {
  double bytes = 0;
  double blocks = 0;       // 0 if they were only resized
  double blocks_made = 0;  // the line's allocations during the rise
  double turns = 0;        // the line's turns during the rise
  double calls = 0;  // all of the process's launches, allocations and marked steps during the rise
};

struct block_trend {
  // True of a temporary, which is freed and allocated again, and false of a setup's array.
  [[nodiscard]] bool is_reallocated() const { return blocks_made > most_blocks; }

  trend_kind kind = trend_kind::level;
  lasting_rise rise;        // zero if `kind` is level
  double blocks_made = 0;   // allocations over the whole run
  double most_blocks = 0;   // live at once
  double spread = 0;        // how much `most_blocks` varied under `update --runs`
  double largest_turn = 0;  // the most blocks allocated in one turn
  double kept_blocks = 0;   // the fewest live blocks in the last quarter of the turns
  // The largest fall in the number of live blocks, which shows how late the frees can be. It is 0
  // if `has_shown_cap`.
  double lag = 0;
  bool has_shown_cap = false;  // the live blocks reached the same maximum again and again
  bool sizes_vary = false;
  bool is_all_freed = false;  // all blocks were freed before the run's last call
  bool is_a_cache = false;    // a library decides how many blocks are kept
};

inline bool is_a_leak(const std::optional<block_trend>& trend) {
  return trend && trend->kind == trend_kind::leak;
}

// The trend of two lines that count as one owner. The counts add up. The kind and the rise are
// those of the more severe trend.
std::optional<block_trend> joined(const std::optional<block_trend>& some,
                                  const std::optional<block_trend>& other);

// The worst of each figure, from one line's trends in two runs of the same code.
block_trend highest_of(const block_trend& some, const block_trend& other);

}  // namespace vramledger
