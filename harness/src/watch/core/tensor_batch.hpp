#pragma once

#include <memory>
#include <vector>

#include "watch/core/intake.hpp"
#include "watch/core/watched_thread.hpp"
#include "watch/stacks/stack_memo.hpp"

namespace vramledger {

// One thread's tensors on one device that have come or gone, and are not yet booked.
struct tensor_batch {
  static constexpr std::size_t most_changes = 128;

  struct kept_change {
    tensor_change change;
    stored_stack script;  // of a new tensor
  };

  [[nodiscard]] bool can_take(const watched_thread& from, device_id on) const {
    return thread.get() == &from && device == on && changes.size() < most_changes;
  }

  std::shared_ptr<watched_thread> thread;  // null between batches
  device_id device = 0;
  std::vector<kept_change> changes;
  std::int64_t room_below_peak = 0;  // once they are booked
};

}  // namespace vramledger
