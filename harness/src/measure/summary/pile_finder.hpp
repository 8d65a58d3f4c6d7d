#pragma once

#include <span>

#include "measure/summary/step_timeline.hpp"
#include "measure/summary/turn_series.hpp"

namespace vramledger {

// A moment at which a line took blocks that it never gave back while it went on allocating.
struct kept_moment {
  double time = 0;
  turn_series::level before;
  turn_series::level after;
  std::size_t stretch = 0;
};

// Tells a line's trend from its own turns. The run's loops say only whether a pile belongs to the
// set-up, and for that all of them count, whichever is the step.
class pile_finder {
 public:
  // `steps` serves only to place a warm-up that the user gave.
  pile_finder(const clock_state& clock, const step_timeline& steps, bool frees_all_at_exit,
              bool has_no_loop);

  [[nodiscard]] block_trend trend_of(const turn_series& line) const;

 private:
  [[nodiscard]] bool is_a_leak(const turn_series& line, std::span<const kept_moment> pile) const;

  const clock_state& clock_;
  std::vector<kernel_id> likeliest_loop_;
  double warmup_ends_ = -1;
  bool frees_all_at_exit_;
  bool has_no_loop_;
};

}  // namespace vramledger
