#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "common/data/block_trend.hpp"

// How many blocks one site held over the course of its own allocations. A "turn" is a burst of
// allocations with no launch, free or marked step in between. The timeline is plain data of a fixed
// size, and empty when zeroed.

namespace vramledger {

// Consecutive turns, summarised.
struct turn_stretch {
  // These four are running totals, as of the stretch's last allocation.
  std::int64_t time;  // in the run's calls
  std::int64_t turn_breaks;
  std::int64_t blocks_made;
  std::int64_t turns;
  // The fewest blocks that the site held at the start of a turn, and their bytes.
  std::int64_t fewest_blocks;
  std::int64_t bytes_at_fewest;
  std::int64_t most_blocks;
  std::int64_t most_bytes;
};

// How far the run has got when a site allocates.
struct run_moment {
  std::int64_t time = 0;         // in calls
  std::int64_t turn_breaks = 0;  // counts launches, frees and marked steps, from 1
  bool has_launched = false;
};

struct turn_timeline {
  static constexpr std::uint32_t most_stretches = 32;

  // `level` is the site's bytes before this block.
  void add_block(const run_moment& now, std::int64_t level, std::int64_t bytes) {
    const bool begins_turn = now.turn_breaks != turn_breaks;
    if (begins_turn) {
      turn_breaks = now.turn_breaks;
      blocks_at_turn = blocks;
      ++turns;
    }
    // Until a kernel has been launched, each allocation is a sample: some programs launch none.
    if (begins_turn || !now.has_launched) take_sample(now.time, level);
    latest_blocks = ++blocks;
    latest_bytes = level + bytes;
    largest_block = std::max(largest_block, bytes);
    largest_turn = std::max(largest_turn, blocks - blocks_at_turn);
    turn_stretch& stretch = stretches[used - 1];
    stretch.time = now.time;
    stretch.turn_breaks = now.turn_breaks;
    stretch.blocks_made = ++blocks_made;
    stretch.turns = turns;
    stretch.most_blocks = std::max(stretch.most_blocks, blocks);
    stretch.most_bytes = std::max(stretch.most_bytes, latest_bytes);
    if (blocks >= top) reach_top();
    const std::uint64_t size_bit =
        1ULL << (static_cast<std::uint64_t>(bytes) * 0x9e3779b97f4a7c15 >> 58);
    if ((sizes_seen & size_bit) == 0) made_at_new_size = blocks_made;
    sizes_seen |= size_bit;
  }

  void remove_block(std::int64_t time) {
    last_free = time;
    if (--blocks <= top - several_blocks) has_left_top = 1;
  }

  std::int64_t turn_breaks;  // at its latest turn
  std::int64_t blocks;       // live now
  std::int64_t blocks_made;
  std::int64_t turns;
  std::int64_t blocks_at_turn;  // live when the latest turn began
  std::int64_t largest_turn;    // in blocks
  std::int64_t largest_block;   // in bytes
  std::uint64_t threads;        // a bit for the number of each that has allocated here
  std::int64_t thread_peak;     // see `thread_shares`
  std::int64_t latest_blocks;   // live just after the latest allocation
  std::int64_t latest_bytes;
  std::int64_t first_time;
  std::int64_t last_free;
  // The most live blocks so far, to within `several_blocks`, and how often the site climbed there.
  std::int64_t top;
  std::int64_t times_at_top;
  std::uint64_t sizes_seen;       // a bit for each size, by a hash from 0 to 63
  std::int64_t made_at_new_size;  // `blocks_made` when a new size last appeared
  std::uint8_t has_left_top;      // it has fallen by `several_blocks` since it was at `top`
  std::uint8_t doublings;         // each stretch has 2 to this power of samples
  std::uint32_t used;             // how many of `stretches`
  std::int64_t room_in_stretch;   // in samples
  std::array<turn_stretch, most_stretches> stretches;

 private:
  void take_sample(std::int64_t time, std::int64_t level) {
    if (room_in_stretch-- == 0) return open_stretch(time, level);
    turn_stretch& stretch = stretches[used - 1];
    if (blocks >= stretch.fewest_blocks) return;
    stretch.fewest_blocks = blocks;
    stretch.bytes_at_fewest = level;
  }

  [[gnu::cold, gnu::noinline]] void open_stretch(std::int64_t time, std::int64_t level) {
    if (used == 0) first_time = time;
    if (used == most_stretches) join_pairs();
    stretches[used] = {.fewest_blocks = blocks, .bytes_at_fewest = level};
    ++used;
    room_in_stretch = (std::int64_t{1} << doublings) - 1;
  }

  void join_pairs() {
    for (std::uint32_t pair = 0; pair < most_stretches / 2; ++pair) {
      const turn_stretch earlier = stretches[2 * pair];
      turn_stretch& joined = stretches[pair] = stretches[2 * pair + 1];
      if (earlier.fewest_blocks <= joined.fewest_blocks) {
        joined.fewest_blocks = earlier.fewest_blocks;
        joined.bytes_at_fewest = earlier.bytes_at_fewest;
      }
      joined.most_blocks = std::max(joined.most_blocks, earlier.most_blocks);
      joined.most_bytes = std::max(joined.most_bytes, earlier.most_bytes);
    }
    used = most_stretches / 2;
    ++doublings;
  }

  void reach_top() {
    if (blocks >= top + several_blocks) {
      top = blocks;
      times_at_top = 1;
    } else if (has_left_top != 0) {
      ++times_at_top;
    }
    has_left_top = 0;
  }
};

}  // namespace vramledger
