#pragma once

#include <limits>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ledger/accounts.hpp"
#include "ledger/footprint.hpp"
#include "ledger/range_tree.hpp"

namespace vramledger {

// Addresses and handles are unique only within one of these.
enum class id_space : std::uint8_t {
  memory,
  registered,
  pooled,
  handle,
  array,
  stream,
  event,
  graph,
  module,
  context
};

struct block_key {
  id_space space = id_space::memory;
  std::uint64_t address = 0;
  bool operator==(const block_key&) const = default;
};

enum class between_readings { hold, estimate };

// Takes one process's events and keeps its figures in a `ledger_state`. Not thread-safe.
class ledger {
 public:
  static constexpr std::uint64_t any_serial = std::numeric_limits<std::uint64_t>::max();

  ledger(ledger_state& state, const step_plan& plan, between_readings policy);
  ledger(const ledger&) = delete;
  ledger& operator=(const ledger&) = delete;

  [[nodiscard]] const ledger_state& state() const { return state_; }
  range_tree& ranges() { return ranges_; }
  [[gnu::noinline]] device_id add_device();
  account_id site(const site_key& key) { return books_.site(key); }

  // A block at a live address replaces the old one, whose release has not been heard of yet.
  void acquire(id_space space, block taken);
  // An unknown block changes nothing, nor does one newer than `newest`.
  std::optional<block> release(block_key key, std::uint64_t newest = any_serial);
  // Takes back a destroyed context's blocks, which still count as left.
  void reclaim(std::uint64_t context);
  [[nodiscard]] const block* find(block_key key) const;
  // Slow unless `key` is the block's start.
  [[nodiscard]] const block* find_holder(block_key key) const;
  // Books a live block to another site with no change to its gauge.
  void move_to_site(block_key key, account_id site);
  void trade_sites(block_key first, block_key second);

  void set_context_bytes(device_id device, std::int64_t bytes);
  // Bytes above the bare context. One failed reading leaves `measured` unknown.
  void reading(device_id device, range_id range, std::optional<std::int64_t> bytes);

  void take_setup() { books_.take_setup(); }
  void begin_step() { books_.begin_step(); }
  void end_step() {
    for (footprint& each : footprints_) each.settle_pool();
    books_.end_step();
  }

  [[nodiscard]] std::optional<std::int64_t> level(device_id device, gauge measure) const;
  [[nodiscard]] std::int64_t pool_live() const;
  [[nodiscard]] std::uint64_t last_serial() const { return serial_; }

 private:
  struct key_hash {
    std::size_t operator()(const block_key& key) const noexcept {
      return key.address + static_cast<std::size_t>(key.space);
    }
  };

  void enter(block& taken);
  void leave(const block& gone, bool reclaimed);

  ledger_state& state_;
  between_readings policy_;
  range_tree ranges_;
  accounts books_;
  std::vector<footprint> footprints_;
  std::unordered_map<block_key, block, key_hash> live_;
  decltype(live_)::node_type spare_;  // saves a tight loop the host allocation
  std::uint64_t serial_ = 0;
};

bool is_known(const device_state& device, gauge measure);

}  // namespace vramledger
