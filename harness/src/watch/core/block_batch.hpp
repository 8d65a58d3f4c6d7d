#pragma once

#include <memory>
#include <vector>

#include "watch/core/intake.hpp"
#include "watch/core/watched_thread.hpp"
#include "watch/stacks/stack_cache.hpp"

namespace vramledger {

// The pooled blocks that one thread has allocated or freed on one device, and that are not yet
// booked.
struct block_batch {
  // Eight times as many would save under 0.2% of a training step, and a killed process would lose
  // more.
  static constexpr std::size_t most_changes = 128;

  struct batched_change {
    pooled_change change;
    stored_stack stack;  // the interpreter's frames, for an allocation
    std::uint64_t module = 0;
  };

  [[nodiscard]] bool can_take(const watched_thread& from, device_id on) const {
    return thread.get() == &from && device == on && changes.size() < most_changes;
  }

  std::shared_ptr<watched_thread> thread;  // null between batches
  device_id device = 0;
  std::vector<batched_change> changes;
  std::int64_t room_below_peak = 0;  // once they are booked
};

}  // namespace vramledger
