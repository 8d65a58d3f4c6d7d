#pragma once

#include <vector>

#include "gate/result.hpp"
#include "support/limits.hpp"

namespace vramledger {

// The most that the driver may hold for a state of this size, where no baseline says better.
constexpr double loosest_estimate(double counted) {
  return 1.25 * counted + 64 * mib;
}

// Findings of drift, growth, peak and left, the most telling first. Whatever the reference lacks,
// or everything if it is null, is held to the no-baseline limits.
std::vector<finding> check_figures(const case_result& result, const reference* limits);

// A broken budget takes its cause from a risen peak among `findings`, if there is one.
std::vector<finding> check_budget(const case_result& result, const std::vector<finding>& findings);

// How far a gauge may pass its limit. Infinite when its tolerance is off.
double tolerance_of(const case_result& result, const reference* limits, gauge measure);

// What of a difference the tolerance applies to: less the spread, and for growth over two windows.
double beyond_spread(const case_result& result, const reference* limits, gauge measure,
                     number which, double difference);

}  // namespace vramledger
