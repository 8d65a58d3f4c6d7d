#pragma once

#include <vector>

#include "ledger/state.hpp"

namespace vramledger {

// Keeps levels, peaks and the history over steps. A change to an account reaches those above it: a
// site's range, the ranges around that, and the gauge.
class accounts {
 public:
  accounts(ledger_state& state, table_storage& storage, const step_plan& plan);

  account_id open(const account& blank) { return state_.accounts.append(storage_, blank); }
  // Opens the next device's totals.
  void add_device();

  // `reclaimed` marks a fall that still counts as left.
  void add(account_id first, std::int64_t change, bool reclaimed = false);

  void take_setup();
  void begin_step();
  void end_step();

 private:
  void move(account_id id, std::int64_t change, bool reclaimed);
  void advance_clock();
  void open_next_bucket();

  ledger_state& state_;
  table_storage& storage_;
  std::vector<account_id> changed_;  // in this step
};

}  // namespace vramledger
