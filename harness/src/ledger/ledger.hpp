#pragma once

#include <optional>
#include <vector>

#include "ledger/footprint.hpp"
#include "ledger/pool_table.hpp"
#include "ledger/rising_sites.hpp"
#include "ledger/step_clock.hpp"
#include "ledger/thread_shares.hpp"
#include "ledger/time_slices.hpp"

namespace vramledger {

struct ledger_settings {
  step_plan plan;
  allocator_sizes sizes;
  between_readings policy = between_readings::hold;
  bool counts_launches = false;  // finds loops from the launches, and does not rely on marked steps
  bool follows_pools = false;    // sets pools' chunks and caches aside
  bool follows_turns = false;    // keeps a `turn_timeline` for each site, to find a program's leaks
  bool explains = false;         // keeps the `slice_state`
};

// An allocation on a device, or the mapped window of one.
struct device_memory {
  block_key key;
  call_time acquired_at = 0;
  std::uint64_t context = 0;
  std::uint64_t end = 0;  // the address after its last byte
};

// The default sink: keeps one process's figures in a `ledger_state`. Not thread-safe.
class ledger final : public event_sink {
 public:
  // `ranges` is the table that the events' range ids refer to.
  ledger(ledger_state& state, const range_table& ranges, table_storage& storage,
         const ledger_settings& settings);

  void take(const event& what) override;

  // The same as `take`, without the cost of the variant.
  void book(const events::acquire& taken);
  void book(const events::release& released);
  void book(const events::context_end& ended);
  void book(const events::mapping& changed);
  void book(const events::label& labelled);
  void book(const events::trade& traded);
  void book(const events::count& counted);
  void book(events::step edge);
  void book(const events::bare_context& bare);
  void book(const events::reading& read);
  void book(const events::launch& launched);
  void book(const events::pool_named& named) { pools_.name(named); }
  void book(const events::pool_lost& lost) { pools_.lose(lost.pool); }
  void book(const events::retire& retired);
  void book(const events::refusal& refused);
  void book(const events::kernel_stack& needed);
  void book(const events::tensor& found);
  void book(const events::module_name& named);
  void book(const events::keeper& found) { rising_.note(found); }
  // The ledger needs no range events, since each block's event has its range.
  void book(const events::range_begin&) {}
  void book(const events::range_end&) {}

  // Opens a device's accounts, which its first event would also do.
  void ensure_device(device_id device);

  [[nodiscard]] const ledger_state& state() const { return state_; }
  step_clock& clock() { return clock_; }
  // Only for a ledger that `explains`.
  time_slices& slices() { return *slices_; }
  rising_sites& rising() { return rising_; }
  [[nodiscard]] std::optional<std::int64_t> level(device_id device, gauge measure) const;
  [[nodiscard]] pool_memory how_memory_is_found(pool_id pool) const {
    return pools_.how_memory_is_found(pool);
  }
  // Whether the block that was acquired under this key at this time is still live.
  bool is_live(const block_key& key, call_time acquired_at) {
    const block* found = live_.find(key);
    return found != nullptr && found->acquired_at == acquired_at;
  }
  // The block must be live.
  device_id device_of(const block_key& key) {
    return state_.accounts[live_.find(key)->site].device;
  }
  std::optional<device_memory> device_memory_at(std::uint64_t address);
  // Takes a live block out of the figures, as if it had never been acquired.
  void withdraw(const block_key& key);
  // A pool's blocks that overlap the addresses from `first` up to `end`.
  std::vector<block_key> blocks_between(pool_id pool, std::uint64_t first, std::uint64_t end);
  bool has_blocks_between(pool_id pool, std::uint64_t first, std::uint64_t end) {
    return live_.blocks_of(pool).has_any_between(first, end);
  }
  // See `live_blocks` for these four.
  const block* find(const block_key& key) { return live_.find(key); }
  [[nodiscard]] bool is_mapped(std::uint64_t first, std::uint64_t end) const {
    return live_.is_mapped(first, end);
  }
  const block* holder_of(std::uint64_t address, pool_id pool) {
    return live_.holder_of(address, pool);
  }
  const std::vector<block*>& memory_under(const block_key& key, std::int64_t bytes) {
    return live_.memory_under(key, bytes);
  }
  // How far a gauge can rise before it, or its net figure, sets a new peak.
  [[nodiscard]] std::int64_t room_below_peak(device_id device, gauge measure) const;
  // These two are the sums of `footprint`'s figures over all devices.
  [[nodiscard]] std::int64_t mem_pool_live() const;
  [[nodiscard]] std::int64_t drivers_part() const;

 private:
  // From when a block counts at its new site. With `acquisition`, a peak it has just set moves too.
  enum class since : std::uint8_t { acquisition, now };

  block* add_live_block(const events::acquire& taken, device_id device);
  void add_to_accounts(block& taken, const events::acquire& reported);
  void remove_from_accounts(const block& gone, change_kind kind);
  void count_block_at(account_id site, const block& taken);
  void uncount_block(const block& gone);
  void move_to_site(block& moved, account_id site, since when);
  void cut_bucket();

  struct place_of_block {
    device_id device = 0;
    bool is_counted = true;
    // It lies in a block of a pool that shares its row, which counts only the outer of the two.
    bool is_nested_in_own_row = false;
  };

  bool book_with_pools(const events::acquire& taken);
  place_of_block find_chunks(const events::acquire& taken);
  void mark_as_chunk(block& memory, pool_id pool, since when);
  void mark_as_nested_chunk(block& memory, const site_key& chunk_site);
  void link_to_pools(block& taken, const events::acquire& reported, device_id device);
  void count_in_pools(const block& which, int sign);
  void update_mem_pool_user(device_id device);

  ledger_state& state_;
  table_storage& storage_;
  ledger_settings settings_;
  accounts accounts_;
  sites sites_;
  step_clock clock_;
  run_moment moment_{.turn_breaks = 1};
  live_blocks live_;
  thread_shares shares_;
  pool_table pools_{state_, storage_};
  std::vector<footprint> footprints_;  // by device
  std::optional<time_slices> slices_;
  rising_sites rising_{state_, storage_, live_};
};

}  // namespace vramledger
