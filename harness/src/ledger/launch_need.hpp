#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "ledger/clock_state.hpp"

namespace vramledger {

// To hear of each launch costs a training step several percent. While marked steps only repeat
// what they have done before, their marks keep time as well as launches would. This says when.
class launch_need {
 public:
  [[nodiscard]] bool is_deaf() const { return is_deaf_; }

  void count_launch() { ++launches_; }

  // A new call stack, or a step that does not end, may be the beginning of another loop.
  void count_acquisition(bool is_of_a_new_stack) {
    if (++acquisitions_ > 2 * acquisitions_before_ + 2 || is_of_a_new_stack) listen();
  }

  void listen() {
    is_deaf_ = false;
    steps_heard_ = 0;
  }

  // Returns how many launches the step is taken to have had besides those that were heard.
  std::int64_t end_step(std::int64_t steps) {
    acquisitions_before_ = std::exchange(acquisitions_, 0);
    const std::int64_t heard = std::exchange(launches_, 0);
    if (is_deaf_) return std::max<std::int64_t>(usual_launches_ - heard, 0);
    usual_launches_ = heard;
    // The first step after `listen` was heard only in part.
    is_deaf_ = ++steps_heard_ >= 2 && steps >= clock_state::fewest_steps;
    return 0;
  }

 private:
  bool is_deaf_ = false;
  std::int64_t steps_heard_ = 0;
  std::int64_t launches_ = 0;
  std::int64_t usual_launches_ = 0;
  std::int64_t acquisitions_ = 0;
  std::int64_t acquisitions_before_ = 0;
};

}  // namespace vramledger
