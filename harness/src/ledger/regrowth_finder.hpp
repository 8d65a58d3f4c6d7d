#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "ledger/block_table.hpp"

namespace vramledger {

struct launch_count {
  std::int64_t so_far = 0;
  std::int64_t latest_time = 0;  // in calls; 0 if nothing has run yet
};

// Finds the blocks that are allocated while the block that they replace is still live, and what
// one device's peak would be if that were freed first.
//
// The level goes up in a "climb" of allocations, and then down in a "fall" of frees with no launch
// between them. A block of the climb replaces an older block that the fall frees.
class regrowth_finder {
 public:
  explicit regrowth_finder(device_slices& device) : device_(&device) {}

  // Call these two before the device's level changes.
  void note_allocation(const block& taken, launch_count launches) {
    if (is_falling_) end_fall();
    climb_[climbed_++ % climb_.size()] = {.bytes = taken.bytes,
                                          .born = taken.born,
                                          .level_before = device_->level,
                                          .launches = launches,
                                          .site = taken.site};
  }
  void note_free(const block& gone, std::int64_t time, launch_count launches,
                 bool may_miss_launches) {
    if (is_falling_ && time != fall_time_) end_fall();
    if (!is_falling_) begin_fall(time);
    if (top_ > device_->peak_if_freed_first) match(gone, launches, may_miss_launches);
  }
  void note_label(const block& labelled, account_id site);

 private:
  struct new_block {
    std::int64_t bytes = 0;
    std::int64_t born = 0;
    std::int64_t level_before = 0;
    launch_count launches;
    account_id site = no_account;
    bool has_replaced = false;
    bool is_gone = false;
  };

  void begin_fall(std::int64_t time) {
    is_falling_ = true;
    fall_time_ = time;
    device_->latest_if_freed_first = top_ = device_->level;
    replaced_bytes_ = 0;
  }
  void end_fall() {
    device_->peak_if_freed_first =
        std::max(device_->peak_if_freed_first, device_->latest_if_freed_first);
    if (device_->latest_if_freed_first < top_) [[unlikely]]
      remember_sites();
    is_falling_ = false;
    climbed_ = 0;
  }
  std::span<new_block> climb() { return {climb_.data(), std::min(climbed_, climb_.size())}; }
  void match(const block& gone, launch_count launches, bool may_miss_launches);
  static bool may_replace(const new_block& made, const block& old, std::int64_t kernels_between);
  void record(new_block& made, const block& old);
  void remember_sites();

  device_slices* device_;
  std::array<new_block, 32> climb_{};  // the latest
  std::size_t climbed_ = 0;
  bool is_falling_ = false;
  std::int64_t fall_time_ = 0;
  std::int64_t top_ = 0;             // the level from which it falls
  std::int64_t replaced_bytes_ = 0;  // in this fall
  std::int64_t level_before_ = 0;    // just before the first of this fall's replacements
  std::vector<account_id> regrowing_sites_;
};

}  // namespace vramledger
