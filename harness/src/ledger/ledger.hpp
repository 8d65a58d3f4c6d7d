#pragma once

#include <optional>
#include <vector>

#include "ledger/footprint.hpp"
#include "ledger/pool_table.hpp"
#include "ledger/step_clock.hpp"

namespace vramledger {

struct ledger_settings {
  step_plan plan;
  allocator_sizes sizes;
  between_readings policy = between_readings::hold;
  bool counts_launches = false;
  bool follows_pools = false;  // or else every block is simply the program's
  bool follows_turns = false;  // each site's own, which tell a program's leaks
};

// The default sink: keeps one process's figures in a `ledger_state`. Not thread-safe.
class ledger final : public event_sink {
 public:
  // `ranges` is the table that the events' range ids refer to.
  ledger(ledger_state& state, const range_table& ranges, table_storage& storage,
         const ledger_settings& settings);

  void take(const event& what) override;

  // The same, for a caller that knows which event it has.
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
  // A block's event says which range it is in.
  void book(const events::range_begin&) {}
  void book(const events::range_end&) {}

  // A device has figures from its first event on, or from this call.
  void ensure_device(device_id device);

  [[nodiscard]] const ledger_state& state() const { return state_; }
  step_clock& clock() { return clock_; }
  [[nodiscard]] std::optional<std::int64_t> level(device_id device, gauge measure) const;
  [[nodiscard]] bool is_a_frameworks(pool_id pool) const {
    return pools_.how_memory_is_found(pool) == pool_memory::announced;
  }
  // Whether the block that was acquired under this key at this time is still live.
  bool is_live(const block_key& key, call_time acquired_at) {
    const block* found = live_.find(key);
    return found != nullptr && found->acquired_at == acquired_at;
  }
  // Of a live block.
  device_id device_of(const block_key& key) {
    return state_.accounts[live_.find(key)->site].device;
  }
  // These two answer as `live_blocks` does.
  const block* holder_of(std::uint64_t address, pool_id pool) {
    return live_.holder_of(address, pool);
  }
  const std::vector<block*>& memory_under(const block_key& key, std::int64_t bytes) {
    return live_.memory_under(key, bytes);
  }
  // By how much a gauge can rise before it, or its net figure, sets a new peak.
  [[nodiscard]] std::int64_t room_below_peak(device_id device, gauge measure) const;
  // These two are sums over all devices.
  [[nodiscard]] std::int64_t pool_live() const;
  [[nodiscard]] std::int64_t drivers_part() const;

 private:
  block* keep(const events::acquire& taken, device_id device);
  void enter(block& taken);
  void leave(const block& gone, bool reclaimed);
  void count_block_at(account_id site, std::int64_t bytes);
  void uncount_block_at(account& site);
  void move_to_site(block& moved, account_id site, bool with_its_peak);
  void cut_bucket();

  bool book_among_pools(const events::acquire& taken);
  bool find_pools_memory(const events::acquire& taken, device_id& device);
  void give_to_pool(block& memory, pool_id pool, bool from_the_start);
  void give_to_inner_pool(block& memory, const site_key& pools_site);
  void tie_to_pools(block& taken, const events::acquire& told, device_id device);
  void count_in_pools(const block& which, int sign);
  void follow_drivers_pool(device_id device);

  ledger_state& state_;
  table_storage& storage_;
  ledger_settings settings_;
  accounts accounts_;
  sites sites_;
  step_clock clock_;
  run_moment moment_{.pauses = 1};
  live_blocks live_;
  pool_table pools_{state_, storage_};
  std::vector<footprint> footprints_;  // by device
};

}  // namespace vramledger
