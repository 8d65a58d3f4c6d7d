#pragma once

#include <vector>

#include "gate/baselines/baseline.hpp"
#include "gate/checks/allowance.hpp"

namespace vramledger {

// What an owner holds in one run.
struct holdings {
  // Its part in one of the gauge's figures. For the peak, that is not its own peak.
  [[nodiscard]] double share_of(number which) const {
    return which == number::peak ? at_peak : bytes.or_zero(which);
  }

  figures bytes;
  double at_peak = 0;  // when the gauge peaked
  std::optional<block_trend> trend;
  std::vector<stack_figures> stacks;
};

// The room that an owner has for one reason, in bytes. Totals get their allowances from it.
struct owner_allowance {
  reason why = reason::timing;
  figures own_levels;        // by which its own levels may rise
  double share_of_peak = 0;  // by which its share of the run's peak may, whatever its own peak does
  double other_peaks = 0;    // the same for peaks of which its share is not known
  double step_peak_extra = 0;  // by which the peak of the steps may rise besides
  double chance_fall = 0;      // by which it may fall by chance
  double pool_idle = 0;        // by which the idle memory of its pool may rise
};

// An array or a line of a program, in a run and in its baseline. It points into both.
struct owner {
  // One of its groups: the run's, unless it is gone.
  [[nodiscard]] const block_group& shown() const {
    return lines.empty() ? *stored_lines[0] : *lines[0];
  }
  [[nodiscard]] double level_now(number which) const { return now.bytes.or_zero(which); }
  [[nodiscard]] double stored_level(number which) const { return stored.bytes.or_zero(which); }
  [[nodiscard]] double change_in(number which) const {
    return level_now(which) - stored_level(which);
  }
  // By how much it was, when the baseline's gauge peaked.
  [[nodiscard]] double below_own_peak() const {
    return stored_level(number::peak) - stored.at_peak;
  }
  // Of their own peaks, which need not have come together.
  [[nodiscard]] double rise_of_stacks() const;
  // The peak of a line with many stacks moves with the moment at which the gauge peaked. This is
  // what its stacks bear out.
  [[nodiscard]] double own_change_in(number which) const;
  // A fall that is within its leeway is chance. A larger one is a saving, and gives 0.
  [[nodiscard]] double chance_fall_in(double change) const;

  // There are several where no text tells a function's lines apart, and for a pool's memory.
  std::vector<const block_group*> lines;         // empty if it is gone
  std::vector<const block_group*> stored_lines;  // empty if it is new
  holdings now;
  holdings stored;
  std::vector<owner_allowance> allowances;
  double excess = 0;  // by which its size has outgrown them
};

// Sorted by gauge and range. A program's owner is known by its function and its line's text, and
// after an edit of either by the other, or by its figures. Suppressed blocks have no owner.
std::vector<owner> pair_owners(const measurement& now, const measurement* stored);

// Many real codes free nothing at their end. Their leftovers move with each array that is moved or
// resized, which is no new fault, so the stored `left` moves along. A free that was added lowers no
// owner's peak, and so pays for nothing.
void follow_moved_leftovers(std::vector<owner>& owners);

// Those in a range and below it.
std::vector<const owner*> owners_that_explain(const std::vector<owner>& owners, gauge measure,
                                              std::string_view within);

// A temporary of the steps is made again and again, and what stays has a steady level.
bool may_live_in_steps(const owner& each);

}  // namespace vramledger
