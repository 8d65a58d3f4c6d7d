#pragma once

#include <unordered_map>
#include <vector>

#include "ledger/accounts.hpp"
#include "ledger/cut_schedule.hpp"
#include "ledger/launch_need.hpp"
#include "ledger/loop_finder.hpp"

namespace vramledger {

// Counts the turns of all of a run's loops, and cuts the accounts' buckets at them. The loop that
// is the step, or so far looks most like it, gets most of the cuts. A bucket then holds whole
// steps, so that a leak of L a step reads as exactly L. Other loops get enough to be read too.
class step_clock {
 public:
  step_clock(ledger_state& state, table_storage& storage, accounts& account_list,
             const step_plan& plan, bool counts_launches);

  // These two say whether it is time to `cut`.
  bool count_launch(const events::launch& launched);
  bool count_allocation() { return clock_.counts_launches != 0 && count_call() && review(); }
  // Comes for each block and each object.
  void note_stack(stack_id stack) {
    need_.count_acquisition(stack > newest_stack_);
    newest_stack_ = std::max(newest_stack_, stack);
  }
  void end_step();
  // A marked step's bucket stays open until the next step, and so takes in what lies between them.
  [[nodiscard]] bool has_full_bucket() const { return has_full_bucket_; }
  void cut();

  // While they go on, only the ends of steps matter, and not the lowest levels within them.
  [[nodiscard]] bool is_in_marked_steps() const { return is_in_marked_steps_; }
  [[nodiscard]] bool needs_launches() const { return !need_.is_deaf(); }
  void listen() { need_.listen(); }
  [[nodiscard]] stack_id newest_stack() const { return newest_stack_; }
  // It rises when a loop begins after the step's has stopped.
  [[nodiscard]] int later_loops() const { return later_loops_; }

 private:
  static constexpr kernel_id no_row = UINT32_MAX;

  // A symbol's row counts all its launches. Each variant but the first also has a row of its own,
  // since the one that tuning chose runs as often as the step does, and their sum does not.
  struct symbol_rows {
    kernel_id of_all = no_row;
    std::uint64_t first_variant = 0;
    std::unordered_map<std::uint64_t, kernel_id> by_variant;
  };

  struct followed_row {
    kernel_id row = no_row;
    std::int64_t most_cuts = 0;
  };

  symbol_rows* rows_of(const events::launch& launched);
  kernel_id row_of_variant(symbol_rows& rows, std::uint64_t variant);
  bool count_call() {
    kernel_row& calls = clock_.kernels[clock_state::all_calls];
    return ++calls.launches >= calls.next_cut;
  }
  bool count_in(kernel_id row);
  bool count_step_in(kernel_id row);

  [[nodiscard]] kernel_id steps_row() const;
  [[nodiscard]] bool has_stopped(kernel_id row) const;
  [[nodiscard]] bool keeps_pace_with(kernel_id row, const kernel_loop& loop) const;
  [[nodiscard]] std::array<followed_row, 6> rows_to_follow() const;
  [[nodiscard]] cut_schedule schedule_of(followed_row followed, std::int64_t count) const;
  void choose_loops();
  bool review();
  [[nodiscard]] std::vector<std::uint32_t> cuts_to_keep(std::span<const followed_row> others,
                                                        std::int64_t coarseness) const;
  void drop_some_cuts();

  clock_state& clock_;
  table_storage& storage_;
  accounts& accounts_;
  std::unordered_map<std::uint64_t, symbol_rows> rows_;  // by identity
  launch_need need_;
  std::array<followed_row, 6> followed_;
  kernel_id latest_kernel_ = clock_state::all_calls;
  kernel_id running_ = clock_state::all_calls;  // of the weightiest other loop that runs now
  kernel_id third_ = clock_state::all_calls;    // of the next one that does
  kernel_id newest_ = clock_state::all_calls;   // of the loop that began last
  stack_id newest_stack_ = no_stack;
  bool has_full_bucket_ = false;
  bool is_in_marked_steps_ = false;
  bool is_choice_due_ = false;
  std::int64_t last_choice_ = 0;  // in calls
  int later_loops_ = 0;
};

}  // namespace vramledger
