#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "common/data/block_trend.hpp"

// A site's own clock. Its allocations with no launch, free or marked step between them are one
// turn. Plain data of a fixed size, empty when zeroed.

namespace vramledger {

// Some turns in a row.
struct turn_stretch {
  // These four are as of its last allocation.
  std::int64_t time;  // in the run's calls
  std::int64_t pauses;
  std::int64_t blocks_made;
  std::int64_t turns;
  // What the site held when the turn began at which that was least.
  std::int64_t fewest_blocks;
  std::int64_t bytes_at_fewest;
  std::int64_t most_blocks;
  std::int64_t most_bytes;
};

// The run, as a site sees it when it allocates.
struct run_moment {
  std::int64_t time = 0;
  std::int64_t pauses = 0;  // the launches, frees and marked steps so far, from 1
  bool has_launched = false;
};

struct turn_timeline {
  static constexpr std::uint32_t most_stretches = 32;

  // `level` is what the site holds without the block.
  void add_block(const run_moment& now, std::int64_t level, std::int64_t bytes) {
    const bool begins_turn = now.pauses != pauses;
    if (begins_turn) {
      pauses = now.pauses;
      blocks_at_turn = blocks;
      ++turns;
    }
    // A program may never launch a kernel, and its allocations are then the only time there is.
    if (begins_turn || !now.has_launched) take_sample(now.time, level);
    latest_blocks = ++blocks;
    latest_bytes = level + bytes;
    largest_turn = std::max(largest_turn, blocks - blocks_at_turn);
    turn_stretch& stretch = stretches[used - 1];
    stretch.time = now.time;
    stretch.pauses = now.pauses;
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

  std::int64_t pauses;  // at its latest turn
  std::int64_t blocks;
  std::int64_t blocks_made;
  std::int64_t turns;
  std::int64_t blocks_at_turn;
  std::int64_t largest_turn;   // in blocks
  std::int64_t latest_blocks;  // what it held just after its latest allocation
  std::int64_t latest_bytes;
  std::int64_t first_time;
  std::int64_t last_free;
  // Nearly the most blocks that it has held, and how often it has climbed to that.
  std::int64_t top;
  std::int64_t times_at_top;
  std::uint64_t sizes_seen;       // a bit for each size, which two may share
  std::int64_t made_at_new_size;  // `blocks_made` at the latest
  std::uint8_t has_left_top;
  std::uint8_t doublings;  // of the length of its stretches
  std::uint32_t used;
  std::int64_t room_in_stretch;  // in samples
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
