#pragma once

#include <span>

#include "measure/summary/step_timeline.hpp"
#include "measure/summary/turn_series.hpp"

// A "pile" is a series of allocations whose blocks a line keeps while it goes on allocating. A leak
// is a pile, but so are the arrays of a setup and the entries of a cache. This tells them apart.

namespace vramledger {

// One element of a pile: a stretch in which the line's lasting level rose.
struct kept_moment {
  double time = 0;  // in calls
  turn_series::level before;
  turn_series::level after;
  std::size_t stretch = 0;  // an index into `turn_series::stretches`
};

// Finds a line's trend from its own turns. The run's loops only decide whether a pile belongs to
// the setup, and all loops count for that, whichever is the step.
class pile_finder {
 public:
  struct program_traits {
    bool frees_all_at_exit = false;  // as Python does, so that nothing is left even by a leak
    bool has_no_loop = false;        // no pile counts as a leak
  };

  // `steps` is used only to find the end of a warm-up that the user gave.
  pile_finder(const clock_state& clock, const step_timeline& steps, program_traits traits);

  [[nodiscard]] block_trend trend_of(const turn_series& line) const;

 private:
  [[nodiscard]] bool is_a_leak(const turn_series& line, std::span<const kept_moment> pile) const;

  const clock_state& clock_;
  std::vector<kernel_id> likeliest_loop_;
  double warmup_ends_ = -1;  // in calls
  program_traits traits_;
};

}  // namespace vramledger
