#pragma once

#include "predict/formulas/series.hpp"

// Curves for samples that follow no formula. Each lies on or above every sample.

namespace vramledger {

// The simple curve that comes closest. Between and beyond the samples it may lie low.
std::string trend_of(const series& seen);

// A curve that errs high between and beyond the samples. It has at least the degree that they show,
// and more headroom the more they scatter.
std::string estimate_for(const series& seen);

// The trend, if no sample is further from it than `rounding` and a thousandth of their rise.
std::optional<std::string> formula_within_rounding(const series& seen, std::int64_t rounding);

// The same for the sizes above a branch, as where a library changes its algorithm, with a trend
// below it. None unless the samples reach twice the size at the branch.
std::optional<std::string> formula_beyond_a_branch(const series& seen, std::int64_t rounding);

// How far a formula lies above the samples at most, and below them at most, as shares of the
// largest. None if it has no value at one of them.
struct deviation {
  double above = 0;
  double below = 0;
};

std::optional<deviation> deviation_of(const std::string& formula, const series& seen);

}  // namespace vramledger
