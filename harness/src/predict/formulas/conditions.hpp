#pragma once

#include <map>

#include "predict/formulas/series.hpp"

// When something happens that does not always happen. It has been seen to happen, and not to.

namespace vramledger {

struct iteration_pattern {
  std::string condition;
  std::int64_t iterations_needed = 0;  // its period, or the last turn at which it changes
  bool is_periodic = false;
};

// In which turns of a loop, which `counter` counts from 0: "step % 10 == 9", "step > 0".
std::optional<iteration_pattern> pattern_of(const std::map<std::int64_t, bool>& happened,
                                            const std::string& counter);

struct size_condition {
  std::string likeliest;  // "n > 256", "n % 32 != 0"
  std::string widest;     // it also holds at each size that the samples leave open
  bool is_round = true;   // or else the likeliest only halves those sizes
};

// At which sizes, where the values are 1 and 0.
std::optional<size_condition> size_condition_for(const series& happened);

}  // namespace vramledger
