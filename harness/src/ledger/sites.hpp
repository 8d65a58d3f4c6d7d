#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "ledger/accounts.hpp"
#include "ledger/catalog/range_table.hpp"

namespace vramledger {

// A site is the blocks that one array or call stack has in one range. This is its identity.
struct site_key {
  range_id range = root_range;
  stack_id stack = no_stack;
  device_id device = 0;
  gauge measure = gauge::allocated;
  block_role role = block_role::array;
  bool suppressed = false;
  std::string_view name;
  std::string_view place;
  bool is_borrowed = false;
  bool operator==(const site_key&) const = default;
};

// Finds a site's account, and opens it and those of its ranges at their first use.
class sites {
 public:
  sites(ledger_state& state, const range_table& ranges, table_storage& storage,
        accounts& all_accounts);

  account_id account_of(const site_key& key) {
    // A loop allocates from the same few stacks, so a small cache saves hashing the key.
    const auto& [recent_key, recent_account] = recent_[key.stack % recent_.size()];
    return recent_account != no_account && recent_key == key ? recent_account : find_or_open(key);
  }

  [[nodiscard]] site_key key_of(account_id site) const;

 private:
  struct key_hash {
    std::size_t operator()(const site_key& key) const noexcept;
  };

  account_id find_or_open(site_key key);
  [[nodiscard]] site_key within_limits(site_key key);
  account_id open_site(const site_key& key);
  account_id range_account(device_id device, gauge measure, range_id range);

  ledger_state& state_;
  const range_table& ranges_;
  table_storage& storage_;
  accounts& accounts_;
  // The texts in these keys point into `ledger_state::texts`.
  std::unordered_map<site_key, account_id, key_hash> by_key_;
  std::array<std::pair<site_key, account_id>, 64> recent_{};  // by stack
  std::unordered_map<site_key, account_id, key_hash> range_accounts_;
  std::unordered_map<range_id, std::size_t> stacks_in_range_;
};

}  // namespace vramledger
