#pragma once

#include <unordered_map>

#include "common/data/allocator_sizes.hpp"
#include "ledger/imports.hpp"
#include "ledger/live_blocks.hpp"
#include "ledger/sites.hpp"

namespace vramledger {

// What `measured` does between two readings.
enum class between_readings : std::uint8_t { hold, follow_blocks };

// Keeps one device's `measured`, split into parts that add up: the blocks, their rounding, the
// idle pool, imported memory, and whatever else readings show.
class footprint {
 public:
  footprint(ledger_state& state, accounts& account_list, sites& site_list, device_id device,
            allocator_sizes sizes, between_readings policy);

  void acquired(block& taken);
  void mapped_import(const block& shown, std::int64_t bytes);
  void released(const block& gone, bool reclaimed);
  void reading(std::int64_t bytes, range_id range);
  // The idle part is brought up to date only when something looks at it, as the end of a step does.
  // It all belongs to the range that last made the pool grow.
  void settle_pool(account_id grown_by = no_account);
  // When the driver takes idle pages back is a matter of timing, so the floor leaves them out.
  void lower_floor();

  // For a live block that is set aside from now on. Returns how much of `measured` goes with it.
  std::int64_t set_aside(const block& live);

  // The driver's pool is a framework's from now on, and so its idle pages are set aside.
  void lend_pool_to(std::uint16_t place_of_pool) { pools_user_ = place_of_pool; }
  [[nodiscard]] std::uint16_t pools_user() const { return pools_user_; }

  [[nodiscard]] std::int64_t pool_held() const { return pool_held_; }
  [[nodiscard]] std::int64_t pool_live() const { return pool_live_; }
  // What readings have shown that no block explains.
  [[nodiscard]] std::int64_t drivers_part() const { return drivers_part_; }

 private:
  struct shared_granule {
    std::int64_t blocks = 0;
    std::int64_t set_aside = 0;  // of those blocks
    account_id opened_by = no_account;
  };

  [[nodiscard]] bool moves_only_pool_live(const block& which) const;
  [[nodiscard]] bool shares_a_granule(const block& which) const;
  [[nodiscard]] std::uint64_t granule_of(const block& which) const;
  [[nodiscard]] std::int64_t set_aside_in(const shared_granule& granule) const;
  [[nodiscard]] std::int64_t held_alone_by(const block& which) const;
  account_id overhead_site(block_role role, range_id range, bool suppressed,
                           stack_id stack = no_stack);
  account_id overhead_site_beside(block_role role, account_id site);
  account_id rounding_site_of(account_id site);
  void charge(account_id site, std::int64_t change, bool reclaimed = false);
  // `sign` is 1 for a block that comes, and -1 for one that goes.
  void book(const block& which, int sign, bool reclaimed);
  void book_in_shared_granule(const block& which, int sign, bool reclaimed);
  // These two return how much of a change in the reading that was.
  std::int64_t explain_by_imports(std::int64_t rise);
  std::int64_t explain_by_pool_pages(std::int64_t change);
  void set_idle_pages_aside();
  void publish(bool reclaimed);

  ledger_state& state_;
  accounts& accounts_;
  sites& sites_;
  device_id device_;
  allocator_sizes sizes_;
  between_readings policy_;
  std::int64_t outside_pool_ = 0;  // blocks, rounding, imports and the driver's part
  std::int64_t drivers_part_ = 0;
  std::int64_t suppressed_ = 0;
  std::int64_t pool_live_ = 0;
  std::int64_t pool_held_ = 0;
  std::int64_t idle_set_aside_ = 0;
  std::uint16_t pools_user_ = 0;
  std::int64_t pool_asked_ = 0;  // since the last reading
  account_id last_pool_site_ = no_account;
  account_id idle_site_ = no_account;
  std::unordered_map<std::uint64_t, shared_granule> granules_;
  imports imports_;
};

}  // namespace vramledger
