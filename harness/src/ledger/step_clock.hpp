#pragma once

#include <unordered_map>
#include <vector>

#include "ledger/accounts.hpp"
#include "ledger/cut_schedule.hpp"
#include "ledger/launch_callbacks.hpp"
#include "ledger/loop_finder.hpp"

namespace vramledger {

// Counts the iterations of all of a run's loops, and decides where buckets end. The loop that is
// the step, or looks most like it so far, gets most of the cuts. A bucket then holds whole steps,
// so that a leak of 4 KiB a step reads as exactly 4 KiB. Other loops get a few cuts each.
class step_clock {
 public:
  step_clock(ledger_state& state, table_storage& storage, accounts& all_accounts,
             const step_plan& plan, bool counts_launches);

  // These two return true when it is time to `cut`.
  bool count_launch(const events::launch& launched);
  bool count_allocation() { return clock_.counts_launches != 0 && count_call() && review(); }
  // Call this for each block and each object.
  void note_stack(stack_id stack) {
    callbacks_.count_acquisition(stack > newest_stack_);
    newest_stack_ = std::max(newest_stack_, stack);
  }
  void end_step();
  // A marked step's bucket is cut only when the next step begins, so it includes the time between.
  [[nodiscard]] bool has_full_bucket() const { return has_full_bucket_; }
  void cut();

  // While marked steps run, only the levels at their ends matter, and not the lowest within them.
  [[nodiscard]] bool is_in_marked_steps() const { return is_in_marked_steps_; }
  [[nodiscard]] bool needs_launches() const { return !callbacks_.are_off(); }
  void turn_on_launch_callbacks() { callbacks_.turn_on(); }
  [[nodiscard]] stack_id newest_stack() const { return newest_stack_; }
  // Counts the loops that began after the step's loop had stopped.
  [[nodiscard]] int later_loops() const { return later_loops_; }

 private:
  static constexpr kernel_id no_row = UINT32_MAX;

  // A symbol's row counts all its launches. Each variant but the first also has its own row, since
  // the variant that autotuning chose runs once a step, while the total includes the trials.
  struct symbol_rows {
    kernel_id of_all = no_row;
    std::uint64_t first_variant = 0;
    std::unordered_map<std::uint64_t, kernel_id> by_variant;
  };

  // A loop that gets cuts, by one of its kernels.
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

  [[nodiscard]] kernel_id step_row() const;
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
  launch_callbacks callbacks_;
  std::array<followed_row, 6> followed_;
  kernel_id latest_kernel_ = clock_state::all_calls;
  // One kernel each of three loops other than the step, or `all_calls` for none.
  kernel_id runner_up_ = clock_state::all_calls;  // the best ranked that is still running
  kernel_id third_ = clock_state::all_calls;      // the next best
  kernel_id newest_ = clock_state::all_calls;     // the one that began last
  stack_id newest_stack_ = no_stack;
  bool has_full_bucket_ = false;
  bool is_in_marked_steps_ = false;
  bool is_choice_due_ = false;    // some kernel's count has doubled since `choose_loops`
  std::int64_t last_choice_ = 0;  // in calls
  int later_loops_ = 0;
};

}  // namespace vramledger
