#pragma once

#include "data/recipe.hpp"

namespace vramledger {

// The sizes at which to run a program. The same params always give the same plan.
struct size_plan {
  std::vector<param_values> first;  // the largest of all comes first
  std::vector<param_values> spare;  // for when those leave a formula open
};

size_plan plan_sizes(const std::vector<param_choice>& params);

}  // namespace vramledger
