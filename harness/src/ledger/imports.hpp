#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ledger/live_blocks.hpp"

namespace vramledger {

// Memory of other processes that this one has mapped. It costs us nothing while its owner holds it.
// When the owner frees it we inherit it: our reading rises by its size, and no call says so.
class imports {
 public:
  struct share {
    account_id site = no_account;
    std::int64_t bytes = 0;
  };

  // The first size that is given for a block stays.
  void add(const block& imported, share cost);
  // What it has cost us, if we had inherited it.
  std::optional<share> remove(const block& imported);
  // The imports that explain a rise exactly, which are inherited from now on. Owners free roughly
  // in the order in which they share, so we try runs of neighbours and not every subset.
  std::vector<share> inherit(std::int64_t rise);

 private:
  using age = std::pair<call_time, std::uint64_t>;  // the address breaks ties
  static age age_of(const block& imported) { return {imported.acquired_at, imported.address}; }

  std::map<age, share> held_by_owners_;
  std::map<age, share> inherited_;
};

}  // namespace vramledger
