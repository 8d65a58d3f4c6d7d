#pragma once

#include <map>
#include <utility>
#include <vector>

#include "ledger/live_blocks.hpp"

namespace vramledger {

// Notices a pile while the program still holds it, so that a source can look for its keeper. The
// launcher's `pile_finder` decides later, from the whole run, whether it was a leak.
class rising_sites {
 public:
  rising_sites(ledger_state& state, table_storage& storage, live_blocks& live)
      : state_(state), storage_(storage), live_(live) {}

  // Until this is called, nothing is noticed.
  void start() { is_started_ = true; }
  // Call this when a site's timeline has got a new stretch.
  void review(account_id site);
  [[nodiscard]] bool has_new_pile() const { return has_new_pile_; }

  // The blocks of the piles that are new, or have grown fourfold since they were last given out.
  // At the process's end they are those of all piles that have no keeper yet, however small.
  std::vector<piled_block> take_piles(bool is_ending);
  void note(const events::keeper& found);

 private:
  struct pile {
    std::int64_t blocks = 0;          // that have lasted
    std::int64_t given_out = 0;       // `blocks` at that time
    bool is_before_training = false;  // as in `site_keeper`
  };

  site_keeper* keeper_of(account_id site);
  bool is_due(account_id site, const pile& rising, bool is_ending);

  ledger_state& state_;
  table_storage& storage_;
  live_blocks& live_;
  std::map<account_id, pile> piles_;
  bool is_started_ = false;
  bool has_new_pile_ = false;
};

}  // namespace vramledger
