#pragma once

#include <vector>

#include "common/data/measured_run.hpp"
#include "gate/baselines/baseline.hpp"
#include "gate/checks/allowance.hpp"

// An owner is the array or source line that holds blocks. This pairs each owner in a run with
// itself in the baseline, also after its code was edited.

namespace vramledger {

// What an owner holds in one run.
struct holdings {
  // The owner's share of one of the gauge's figures. Its share of the peak is `at_peak`.
  [[nodiscard]] double share_of(number which) const {
    return which == number::peak ? at_peak : bytes.or_zero(which);
  }

  figures bytes;
  double at_peak = 0;        // when the gauge peaked
  double largest_block = 0;  // see `block_group`
  std::optional<block_trend> trend;
  std::vector<stack_figures> stacks;
};

// One owner's allowance for one reason, in bytes. The totals' allowances are made from these.
struct owner_allowance {
  reason why = reason::timing;
  figures own_levels;          // how far its own peak, steady level and leftovers may rise
  double share_of_peak = 0;    // how far its share of the run's peak may rise
  double other_peaks = 0;      // the same for peaks whose shares are not known
  double step_peak_extra = 0;  // a further rise of the peak of the steps
  double chance_fall = 0;      // how far it may fall without that being a saving
  double pool_idle = 0;        // how far the idle memory of its pool may rise
};

// An array or a line of a program, in a run and in its baseline. It points into both.
struct owner {
  // The group that names the owner: the run's, or the baseline's if the owner is gone.
  [[nodiscard]] const block_group& shown() const {
    return lines.empty() ? *stored_lines[0] : *lines[0];
  }
  [[nodiscard]] double level_now(number which) const { return now.bytes.or_zero(which); }
  [[nodiscard]] double stored_level(number which) const { return stored.bytes.or_zero(which); }
  [[nodiscard]] double change_in(number which) const {
    return level_now(which) - stored_level(which);
  }
  // How far the owner was below its own peak when the baseline's gauge peaked.
  [[nodiscard]] double below_own_peak() const {
    return stored_level(number::peak) - stored.at_peak;
  }
  // The rise in the sum of its call stacks' own peaks, which need not have come at one time.
  [[nodiscard]] double rise_of_stacks() const;
  // Like `change_in`, but a change of the peak counts only as far as the stacks' own peaks confirm
  // it. A line with many stacks can peak higher just because they overlap differently.
  [[nodiscard]] double own_change_in(number which) const;
  // The fall in `change` if the allowances put it down to chance. A larger fall is a real saving,
  // and gives 0.
  [[nodiscard]] double chance_fall_in(double change) const;

  // An owner has several groups if no source text tells a function's lines apart, or if it is a
  // pool's memory.
  std::vector<const block_group*> lines;         // empty if it is gone
  std::vector<const block_group*> stored_lines;  // empty if it is new
  holdings now;
  holdings stored;
  std::vector<owner_allowance> allowances;
  // Set if it holds chunks of a blind pool that the user has not accepted. It then fails no check.
  const blind_pool* unjudged_pool = nullptr;
  double excess = 0;  // how far its peak has risen beyond its allowances
};

// The result is sorted by gauge and range. A program's owner is identified by its function and the
// text of its line. If one of them was edited, it is found by the other, or by its figures.
// Suppressed blocks have no owner.
std::vector<owner> pair_owners(const measurement& now, const measurement* stored);

// Many programs free nothing at their end, so moving an array to another line moves a leftover too.
// That is no new fault, so this moves the baseline's `left` to the new owner. An added free lowers
// no owner's peak, so it does not count as a move.
void follow_moved_leftovers(std::vector<owner>& owners);

// The owners in or below the range `within` whose bytes count in `measure`.
std::vector<const owner*> owners_that_explain(const std::vector<owner>& owners, gauge measure,
                                              std::string_view within);

// False for an owner that only the set-up has: it keeps nothing between steps, and does not
// allocate again and again as a temporary does.
bool may_live_in_steps(const owner& each);

}  // namespace vramledger
