#pragma once

#include "predict/recording/size_plan.hpp"

// Chooses the extra runs that test a formula. Each list has only sizes that have not been run, and
// is empty once there is nothing more to learn.

namespace vramledger {

// A formula must predict this many runs that it was not fitted to.
inline constexpr std::size_t validation_runs = 2;

// The samples without those of the last `validation_runs` extra runs. None if there are too few.
std::optional<series> without_validation_runs(const series& seen, const size_plan& plan);
// Sizes for the validation runs, within the range of the samples.
std::vector<param_values> validation_sizes_for(const series& seen, const size_plan& plan);

// The sizes on both sides of the formula's last jump. Only those confirm where the jump is.
std::vector<param_values> sizes_at_a_jump(const std::string& formula, const series& seen,
                                          const size_plan& plan);
// A single jump is ambiguous: it may be the first of many, or a branch that is taken once.
bool has_a_single_jump(const std::string& formula, const series& seen, const size_plan& plan);

// The size at which the first formula differs from most of the others.
std::vector<param_values> deciding_sizes(const std::vector<std::string>& formulas,
                                         const series& seen, const size_plan& plan);
// Of formulas that no run can tell apart, the one that gives the most at far larger sizes. That is
// the first, unless another gives more by a thousandth.
const std::string& highest_at_large_sizes(const std::vector<std::string>& formulas,
                                          const series& seen);

}  // namespace vramledger
