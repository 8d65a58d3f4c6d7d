#pragma once

#include <cstdint>
#include <optional>

#include "common/base/names.hpp"

// What becomes of one line's blocks over that line's own allocations. No step comes into it.

namespace vramledger {

// One block more is a second buffer, and two are a third.
inline constexpr std::int64_t several_blocks = 3;
// What happens this often is a loop's doing.
inline constexpr std::int64_t often = 8;

// The gravest comes last.
enum class trend_kind : std::uint8_t {
  level,
  held,     // its blocks pile up, and then stay while much else runs
  cache,    // they would be a leak, were they not a library's cache
  resized,  // it holds no more blocks, but ever larger ones
  leak,     // they pile up to the end of a loop that is no set-up
};

constexpr auto names_of(trend_kind) {
  return spellings("level", "held", "cache", "resized", "leak");
}

// By how much a line's level rose, and how long that took.
struct lasting_rise {
  double bytes = 0;
  double blocks = 0;       // 0 if they were only resized
  double blocks_made = 0;  // meanwhile
  double turns = 0;
  double calls = 0;  // of the whole run
};

struct block_trend {
  // As a temporary is, and not a set-up's array.
  [[nodiscard]] bool is_remade() const { return blocks_made > most_blocks; }

  trend_kind kind = trend_kind::level;
  lasting_rise rise;  // unless it is level
  double blocks_made = 0;
  double most_blocks = 0;
  double spread = 0;        // of `most_blocks`, between the runs of `update --runs`
  double largest_turn = 0;  // the most blocks that it gained with no launch between
  double kept_blocks = 0;   // the fewest that it held in the last quarter of its turns
  // The most blocks that it gave back between two of its turns. 0 if it has shown its cap.
  double lag = 0;
  bool has_shown_cap = false;  // it climbed to its most again and again
  bool sizes_vary = false;
  bool is_given_back = false;  // whole, before the run's last call
  bool is_a_cache = false;     // a library decides how many it holds
};

inline bool is_a_leak(const std::optional<block_trend>& trend) {
  return trend && trend->kind == trend_kind::leak;
}

// Of two lines that are one owner. The counts add up, and the graver kind stays with its rise.
std::optional<block_trend> joined(const std::optional<block_trend>& some,
                                  const std::optional<block_trend>& other);

// Of one line in two runs of the same code.
block_trend highest_of(const block_trend& some, const block_trend& other);

}  // namespace vramledger
