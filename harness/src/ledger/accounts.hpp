#pragma once

#include <algorithm>
#include <vector>

#include "ledger/state.hpp"

namespace vramledger {

enum class change_kind : std::uint8_t {
  normal,
  reclaimed,  // a context's destruction freed the bytes, so they still count as `left`
  correction  // the bytes should never have counted, so the level before the change was no peak
};

// Keeps each account's level, its peak and its lowest level in each bucket. A change to a site also
// changes the site's range, the ranges around that, and the gauge.
class accounts {
 public:
  accounts(ledger_state& state, table_storage& storage);

  account_id open(const account& blank) { return state_.accounts.append(storage_, blank); }
  // Opens the next device's totals.
  void add_device();

  // Changes an account and its ancestors.
  void add(account_id first, std::int64_t change, change_kind kind = change_kind::normal);

  // Moves bytes between two sites of one gauge. Their common ancestors do not change.
  void transfer(account_id from, account_id to, std::int64_t bytes);

  // Leaves bytes out of a gauge's net figure. Call it just before the `add` of those bytes.
  void set_aside(device_id id, gauge measure, std::int64_t change);
  // These two are for a block that turns out to be a pool's chunk. If the block has just set a
  // peak, that peak is undone.
  void set_aside_since_acquired(device_id id, gauge measure, std::int64_t bytes);
  void uncount_since_acquired(account_id site, std::int64_t bytes);
  // Updates the net figure, for when `set_aside` is not followed by an `add`.
  void update_net(device_id device, gauge measure) {
    if (has_net_figures_) update_net(state_.devices[device], measure, change_kind::normal);
  }

  void take_setup();
  void end_step(bool is_first_in_bucket);
  void close_bucket(bool has_step_end);
  // Joins neighbouring buckets, given the last of each group: {1, 4} joins 0 to 1 and 2 to 4.
  void join_buckets_up_to(std::span<const std::uint32_t> lasts);
  // Lowers a gauge's floor to `level`, and its net floor to match. Pass any set-aside bytes that
  // `level` already leaves out as `left_out`, so that they are not subtracted twice.
  void lower_floor(device_id id, gauge measure, std::int64_t level, std::int64_t left_out);

 private:
  void move(account_id id, std::int64_t change, change_kind kind);
  account_id open_copy_of(account_id original);
  void add_managed(device_state& device, std::int64_t change, change_kind kind);
  static void save_level_at_peak(account& site, const device_state& device);
  void start_highs();

  [[nodiscard]] std::int64_t settled_peak(const device_state& device, gauge measure) const;
  void open_net_figures(device_state& device);
  void update_net(device_state& device, gauge measure, change_kind kind);
  void move_net(account_id id, std::int64_t level, change_kind kind);
  void close_net_highs();

  ledger_state& state_;
  table_storage& storage_;
  bool has_net_figures_ = false;     // on any device
  std::vector<account_id> changed_;  // since the last marked step ended
};

inline void accounts::move(account_id id, std::int64_t change, change_kind kind) {
  account& moved = state_.accounts[id];
  moved.level += change;
  if (change > 0) {
    moved.peak = std::max(moved.peak, moved.level);
  } else {
    moved.floor = std::min(moved.floor, moved.level);
  }
  if (kind == change_kind::reclaimed) moved.reclaimed -= change;
  if (moved.changed == 0) {
    moved.changed = 1;
    changed_.push_back(id);
  }
}

}  // namespace vramledger
