#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ledger/live_blocks.hpp"

namespace vramledger {

// Memory that this process has mapped from others. The driver charges it to the exporting process
// until that frees it. We then inherit it: our reading rises by its size, with no call to say why.
class imports {
 public:
  struct share {
    account_id site = no_account;
    std::int64_t bytes = 0;
  };

  // A block that is added again keeps its first size.
  void add(const block& imported, share cost);
  // Returns the block's cost if it had been inherited.
  std::optional<share> remove(const block& imported);
  // Finds imports whose sizes add up to exactly `rise`, and marks them as inherited. Exporters free
  // roughly in the order in which they share, so only consecutive imports are tried.
  std::vector<share> inherit(std::int64_t rise);

 private:
  using age = std::pair<call_time, std::uint64_t>;  // the address breaks ties
  static age age_of(const block& imported) { return {imported.acquired_at, imported.address}; }

  std::map<age, share> held_by_exporters_;
  std::map<age, share> inherited_;
};

}  // namespace vramledger
