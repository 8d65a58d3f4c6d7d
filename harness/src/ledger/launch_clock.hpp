#pragma once

#include <unordered_map>

#include "ledger/accounts.hpp"
#include "ledger/loop_finder.hpp"

namespace vramledger {

// Keeps the launch history, and cuts the accounts' buckets while nobody marks the steps. It cuts at
// launches of the pacer, the kernel that so far looks most like the step. A bucket then holds whole
// steps, so that a leak of L a step reads as exactly L.
class launch_clock {
 public:
  launch_clock(ledger_state& state, table_storage& storage, accounts& books);

  void start();
  // For when the program turns out to mark its steps itself.
  void stop() { history_.is_kept = 0; }
  [[nodiscard]] bool is_running() const { return history_.is_kept != 0; }

  // These two say whether it is time to `cut`.
  bool count_launch(const events::launch& launched);
  bool count_allocation(stack_id stack);
  void cut();

 private:
  static constexpr kernel_id no_row = UINT32_MAX;

  // A symbol's row counts all its launches. Each variant but the first also has a row of its own,
  // since the one that tuning chose runs as often as the step does, and their sum does not.
  struct symbol_rows {
    kernel_id of_all = no_row;
    std::uint64_t first_variant = 0;
    std::unordered_map<std::uint64_t, kernel_id> by_variant;
  };

  symbol_rows* rows_of(const events::launch& launched);
  kernel_id row_of_variant(symbol_rows& rows, std::uint64_t variant);
  void count_in(kernel_id row);
  bool count_frameworks_step();
  [[nodiscard]] bool has_stopped(kernel_id row) const;
  [[nodiscard]] bool keeps_pace_with(kernel_id row, const kernel_loop& loop) const;
  bool is_time_to_cut();
  void choose_pacer();
  void drop_some_cuts();

  ledger_state& state_;
  launch_history& history_;
  table_storage& storage_;
  accounts& books_;
  std::unordered_map<std::uint64_t, symbol_rows> rows_;  // by identity
  stack_id newest_stack_ = no_stack;
  kernel_id pacer_ = launch_history::all_calls;  // the likeliest, unless that has stopped
  bool is_choice_due_ = false;
  std::int64_t last_choice_ = 0;  // in calls
};

}  // namespace vramledger
