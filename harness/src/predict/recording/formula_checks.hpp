#pragma once

#include "predict/recording/size_plan.hpp"

// The further runs that put a formula to the test. Each list has only sizes that have not been run,
// and is empty once there is nothing more to learn.

namespace vramledger {

// A formula must give so many runs that had no part in finding it.
inline constexpr std::size_t validation_runs = 2;

// The samples but for those of the last `fresh_runs` further runs. None if there are not so many.
std::optional<series> without_validation_runs(const series& seen, const size_plan& plan);
// Among the sizes at which the samples were seen.
std::vector<param_values> validation_sizes_for(const series& seen, const size_plan& plan);

// Both sides of the last jump in a param. Runs elsewhere only bracket its place.
std::vector<param_values> sizes_at_a_jump(const std::string& formula, const series& seen,
                                          const size_plan& plan);
// One jump may be the first of many, or a branch that is taken once.
bool has_a_single_jump(const std::string& formula, const series& seen, const size_plan& plan);

// The size at which the first formula differs from most of the others.
std::vector<param_values> deciding_sizes(const std::vector<std::string>& formulas,
                                         const series& seen, const size_plan& plan);
// Of formulas that no run can tell apart, the one that gives the most at far larger sizes. That is
// the first, unless another gives more by a thousandth.
const std::string& highest_at_large_sizes(const std::vector<std::string>& formulas,
                                          const series& seen);

}  // namespace vramledger
