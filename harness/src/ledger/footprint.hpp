#pragma once

#include <unordered_map>

#include "common/data/allocator_sizes.hpp"
#include "ledger/imports.hpp"
#include "ledger/live_blocks.hpp"
#include "ledger/sites.hpp"

namespace vramledger {

// Between two of the driver's readings, `measured` either holds still or moves with each block.
enum class between_readings : std::uint8_t { hold, follow_blocks };

// Keeps one device's `measured`, split into parts that add up: the blocks, their rounding, the idle
// pages of the stream-ordered pool (`mem_pool` here), imported memory, and the driver's part.
class footprint {
 public:
  footprint(ledger_state& state, accounts& all_accounts, sites& all_sites, device_id device,
            allocator_sizes sizes, between_readings policy);

  void acquired(block& taken);
  void mapped_import(const block& shown, std::int64_t bytes);
  void released(const block& gone, change_kind kind);
  void reading(std::int64_t bytes, range_id range);
  // Books the idle pages, which is put off until their level is needed, as at the end of a step.
  // They all belong to the range of the site that last made the stream-ordered pool grow.
  void book_idle_pages(account_id grown_by = no_account);
  // Lowers the floor of `measured`. It leaves out idle pages, since their release depends on
  // timing.
  void lower_floor();

  // Sets a live block aside. Returns the bytes of `measured` that are set aside with it.
  std::int64_t set_aside(const block& live);

  // From now on a framework allocates from the stream-ordered pool, so the idle pages are set
  // aside. `row` is that framework's row in the `pool_table`.
  void set_mem_pool_user(std::uint16_t row) { mem_pool_user_ = row; }
  [[nodiscard]] std::uint16_t mem_pool_user() const { return mem_pool_user_; }

  [[nodiscard]] std::int64_t mem_pool_held() const { return mem_pool_held_; }
  [[nodiscard]] std::int64_t mem_pool_live() const { return mem_pool_live_; }
  // The bytes that the readings show and no block explains.
  [[nodiscard]] std::int64_t drivers_part() const { return drivers_part_; }

 private:
  struct shared_granule {
    std::int64_t blocks = 0;
    std::int64_t set_aside = 0;  // how many of `blocks` are set aside
    account_id opened_by = no_account;
  };

  [[nodiscard]] bool changes_only_mem_pool_live(const block& which) const;
  [[nodiscard]] bool shares_a_granule(const block& which) const;
  [[nodiscard]] std::uint64_t granule_of(const block& which) const;
  [[nodiscard]] std::int64_t set_aside_in(const shared_granule& granule) const;
  [[nodiscard]] std::int64_t held_alone_by(const block& which) const;
  // The account for an overhead that `site` has caused, in the same range.
  account_id overhead_site(block_role role, account_id site, stack_id stack = no_stack);
  account_id rounding_site_of(account_id site);
  void charge(account_id site, std::int64_t change, change_kind kind = change_kind::normal);
  // `sign` is 1 for an allocation, and -1 for a free.
  void book(const block& which, int sign, change_kind kind);
  void book_in_shared_granule(const block& which, int sign, change_kind kind);
  // These two return how much of a change in the reading they explain.
  std::int64_t explain_by_imports(std::int64_t rise);
  std::int64_t explain_by_mem_pool(std::int64_t change);
  void set_idle_pages_aside();
  void publish(change_kind kind);

  ledger_state& state_;
  accounts& accounts_;
  sites& sites_;
  device_id device_;
  allocator_sizes sizes_;
  between_readings policy_;
  std::int64_t outside_mem_pool_ = 0;  // blocks, rounding, imports and the driver's part
  std::int64_t drivers_part_ = 0;
  std::int64_t suppressed_ = 0;
  std::int64_t mem_pool_live_ = 0;
  std::int64_t mem_pool_held_ = 0;
  std::int64_t idle_set_aside_ = 0;
  std::uint16_t mem_pool_user_ = 0;
  std::int64_t mem_pool_requested_ = 0;  // the bytes requested since the last reading
  account_id last_mem_pool_site_ = no_account;
  account_id idle_site_ = no_account;
  std::unordered_map<std::uint64_t, shared_granule> granules_;
  imports imports_;
};

}  // namespace vramledger
