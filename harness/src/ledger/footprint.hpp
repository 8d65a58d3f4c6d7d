#pragma once

#include <unordered_map>

#include "ledger/accounts.hpp"

namespace vramledger {

// How a block's bytes turn into memory that the driver holds.
enum class backing : std::uint8_t {
  none,      // not device memory, or not memory at all
  packed,    // small blocks share granules
  granules,  // whole granules, whatever the size
  pool,      // pages that a pool may keep
};

struct block {
  std::uint64_t address = 0;  // or a handle
  std::int64_t bytes = 1;     // 1 for an object
  account_id site = no_account;
  backing backed = backing::none;
  std::uint64_t context = 0;  // whose destruction takes it back; 0 for none

  // Set by the ledger.
  std::uint64_t serial = 0;
  account_id rounding_site = no_account;
};

// Keeps one device's `measured`, split into parts that add up: the blocks, their rounding, the
// idle pool, and whatever else readings show.
class footprint {
 public:
  // With `estimates`, the level follows the blocks between readings.
  footprint(ledger_state& state, accounts& books, device_id device, bool estimates);

  void acquired(block& taken);
  void released(const block& gone, bool reclaimed);
  void reading(std::int64_t bytes, range_id range);
  // The idle part is brought up to date only when something looks at it, as the end of a step does.
  // It all belongs to the range that last made the pool grow.
  void settle_pool(account_id grown_by = no_account);

  [[nodiscard]] std::int64_t pool_live() const { return pool_live_; }

 private:
  struct shared_granule {
    std::int64_t blocks = 0;
    account_id opened_by = no_account;
  };

  [[gnu::noinline]] account_id overhead_site(block_role role, range_id range, bool suppressed);
  void charge(account_id site, std::int64_t change, bool reclaimed = false);
  void book(const block& which, int sign, bool reclaimed);

  void publish(bool reclaimed);

  ledger_state& state_;
  accounts& books_;
  device_id device_;
  bool estimates_;
  std::int64_t outside_pool_ = 0;  // blocks, rounding and the driver's own
  std::int64_t suppressed_ = 0;
  std::int64_t pool_live_ = 0;
  std::int64_t pool_held_ = 0;
  std::int64_t pool_asked_ = 0;  // since the last reading
  account_id last_pool_site_ = no_account;
  account_id idle_site_ = no_account;
  std::unordered_map<std::uint64_t, shared_granule> granules_;
  std::unordered_map<std::uint64_t, account_id> overhead_sites_;
};

}  // namespace vramledger
