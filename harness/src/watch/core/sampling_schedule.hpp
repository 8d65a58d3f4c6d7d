#pragma once

#include <algorithm>
#include <cstdint>

#include "ledger/state.hpp"

namespace vramledger {

// A pool with no callbacks can only be sampled, which costs far more than a launch. This says at
// which launches, by counts and never by time, so that two runs are sampled at the same points.
class sampling_schedule {
 public:
  // Buckets widen as a run goes on, so the samples grow only with the logarithm of its length.
  bool allows_at_launch(const ledger_state& figures) {
    if (figures.clock.current != bucket_) left_ = std::max(left_, in_each_bucket);
    bucket_ = figures.clock.current;
    // A kernel's first launch is where a new peak is likeliest.
    if (figures.clock.kernels.size() != kernels_) left_ = std::max(left_, 1);
    kernels_ = figures.clock.kernels.size();
    return left_ > 0;
  }

  void count_sample() { left_ = std::max(left_ - 1, 0); }

  void at_new_scope() { left_ = in_each_scope; }

 private:
  static constexpr int in_each_bucket = 64;
  static constexpr int in_each_scope = 1024;

  int left_ = in_each_bucket;
  std::uint32_t bucket_ = 0;
  std::uint32_t kernels_ = 0;
};

}  // namespace vramledger
