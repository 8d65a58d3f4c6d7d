#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "ledger/clock_state.hpp"

namespace vramledger {

// Decides when launch callbacks can be off, since they slow a training step by several percent.
// While marked steps only repeat what they did before, the marks keep time as well as launches do.
class launch_callbacks {
 public:
  [[nodiscard]] bool are_off() const { return are_off_; }

  void count_launch() { ++launches_; }

  // A new call stack, or a step that does not end, may be the beginning of another loop.
  void count_acquisition(bool has_new_stack) {
    if (++acquisitions_ > 2 * previous_acquisitions_ + 2 || has_new_stack) turn_on();
  }

  void turn_on() {
    are_off_ = false;
    steps_seen_ = 0;
  }

  // Returns an estimate of how many of the step's launches were missed. `steps` counts this one.
  std::int64_t end_step(std::int64_t steps) {
    previous_acquisitions_ = std::exchange(acquisitions_, 0);
    const std::int64_t seen = std::exchange(launches_, 0);
    if (are_off_) return std::max<std::int64_t>(usual_launches_ - seen, 0);
    usual_launches_ = seen;
    // Two steps are needed, since callbacks may have been off for part of the first.
    are_off_ = ++steps_seen_ >= 2 && steps >= clock_state::fewest_steps;
    return 0;
  }

 private:
  bool are_off_ = false;
  std::int64_t steps_seen_ = 0;      // since the callbacks were turned on
  std::int64_t launches_ = 0;        // in this step
  std::int64_t usual_launches_ = 0;  // in the last step that had callbacks
  std::int64_t acquisitions_ = 0;
  std::int64_t previous_acquisitions_ = 0;
};

}  // namespace vramledger
