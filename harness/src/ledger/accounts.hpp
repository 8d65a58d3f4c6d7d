#pragma once

#include <algorithm>
#include <vector>

#include "ledger/state.hpp"

namespace vramledger {

// Keeps levels, peaks and the timeline over steps. A change to an account reaches those above it: a
// site's range, the ranges around that, and the gauge.
class accounts {
 public:
  accounts(ledger_state& state, table_storage& storage);

  account_id open(const account& blank) { return state_.accounts.append(storage_, blank); }
  // Opens the next device's totals.
  void add_device();

  // `reclaimed` marks a fall that still counts as left.
  void add(account_id first, std::int64_t change, bool reclaimed = false);

  // From one site to another of its gauge. What lies above both does not move.
  void transfer(account_id from, account_id to, std::int64_t bytes);

  // Leaves bytes out of a gauge's net figure. It comes just before the `add` that moves them.
  void set_aside(device_id id, gauge measure, std::int64_t change);
  // These two are for a block that turns out to be a pool's memory. A peak that it has only just
  // set is taken back.
  void set_aside_since_acquired(device_id id, gauge measure, std::int64_t bytes);
  void uncount_since_acquired(account_id site, std::int64_t bytes);
  // For when the gauge has moved by less than was set aside for it, or not at all.
  void follow(device_id device, gauge measure) {
    if (has_net_figures_) follow(state_.devices[device], measure, net_move::plain);
  }

  void take_setup();
  void end_step(bool is_first_in_bucket);
  void close_bucket(bool has_step_end);
  // Makes one bucket of each run that ends at one of `lasts`.
  void join_buckets_up_to(std::span<const std::uint32_t> lasts);
  // `left_out` is how much of what is set aside `level` lacks already.
  void lower_floor(device_id id, gauge measure, std::int64_t level, std::int64_t left_out);

 private:
  enum class net_move : std::uint8_t { plain, reclaimed, correction };

  void move(account_id id, std::int64_t change, bool reclaimed);
  account_id open_copy_of(account_id original);
  void add_managed(device_state& device, std::int64_t change, bool reclaimed);
  static void keep_share_of_peak(account& site, const device_state& device);
  void start_highs();

  [[nodiscard]] std::int64_t settled_peak(const device_state& device, gauge measure) const;
  void open_net_figures(device_state& device);
  void follow(device_state& device, gauge measure, net_move how);
  void move_net(account_id id, std::int64_t level, net_move how);
  void close_net_highs();

  ledger_state& state_;
  table_storage& storage_;
  bool has_net_figures_ = false;     // of any device
  std::vector<account_id> changed_;  // in this step
};

inline void accounts::move(account_id id, std::int64_t change, bool reclaimed) {
  account& moved = state_.accounts[id];
  moved.level += change;
  if (change > 0) {
    moved.peak = std::max(moved.peak, moved.level);
  } else {
    moved.floor = std::min(moved.floor, moved.level);
  }
  if (reclaimed) moved.reclaimed -= change;
  if (moved.changed == 0) {
    moved.changed = 1;
    changed_.push_back(id);
  }
}

}  // namespace vramledger
