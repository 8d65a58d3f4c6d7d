#pragma once

#include <vector>

#include "gate/baseline.hpp"

namespace vramledger {

// What an owner holds in one run.
struct holdings {
  void add(const block_group& group);

  figures bytes;
  double at_peak = 0;  // when the gauge peaked
  std::optional<block_trend> trend;
};

// An array or a line of a program, in a run and in its baseline. It points into both.
struct owner {
  // One of its groups: the run's, unless it is gone.
  [[nodiscard]] const block_group& shown() const { return lines.empty() ? *stored[0] : *lines[0]; }
  [[nodiscard]] double change_in(number which) const {
    return now.bytes.or_zero(which) - before.bytes.or_zero(which);
  }

  // There are several where no text tells a function's lines apart.
  std::vector<const block_group*> lines;   // empty if it is gone
  std::vector<const block_group*> stored;  // empty if it is new
  holdings now;
  holdings before;
};

// Sorted by gauge and range. A program's owner is known by its function and its line's text, and
// after an edit of either by the other, or by its figures. Suppressed blocks have no owner.
std::vector<owner> pair_owners(const measurement& now, const baseline* stored);

}  // namespace vramledger
