#pragma once

#include <map>

#include "predict/formulas/series.hpp"

// Finds the condition for something that happens only in some iterations, or at some sizes. The
// samples must hold both outcomes.

namespace vramledger {

struct iteration_pattern {
  std::string condition;
  std::int64_t iterations_needed = 0;  // to see it once: its period, or its last change
  bool is_periodic = false;
};

// The iterations in which it happened, in terms of `counter`, which starts at 0: "step % 10 == 9",
// "step > 0".
std::optional<iteration_pattern> pattern_of(const std::map<std::int64_t, bool>& happened,
                                            const std::string& counter);

struct size_condition {
  std::string likeliest;  // "n > 256", "n % 32 != 0"
  std::string widest;     // it also holds at each size that the samples leave open
  bool is_round = true;   // if false, `likeliest` is only the middle of the open sizes
};

// The sizes at which it happened. Each sample is 1 if it did, and 0 if not.
std::optional<size_condition> size_condition_for(const series& happened);

}  // namespace vramledger
