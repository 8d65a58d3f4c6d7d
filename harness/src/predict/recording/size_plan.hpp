#pragma once

#include <array>

#include "common/data/recipe.hpp"
#include "predict/formulas/series.hpp"

namespace vramledger {

// The sizes at which to run a program. The same params always give the same plan.
struct size_plan {
  // Each combination of the params' smallest and largest values. These show what only a very flat
  // or tall grid does.
  [[nodiscard]] std::vector<param_values> corners() const;
  // A few values of each param, with the others at their largest or smallest. These show its
  // degree.
  [[nodiscard]] std::vector<param_values> along_each_param() const;

  [[nodiscard]] bool has_run(const param_values& size) const;
  // The first variables of `at` must be the params.
  [[nodiscard]] param_values size_at(const point& at) const;

  std::vector<param_choice> params;   // by name
  std::vector<param_values> initial;  // the largest of all comes first
  std::vector<param_values> spare;    // to check formulas, and to decide between them
  std::vector<param_values> extra;    // run after the initial ones, in that order
};

size_plan plan_sizes(std::vector<param_choice> params);

// The nearest values that a param may take: one that is at most `value`, and one above that.
std::array<std::int64_t, 2> values_around(std::int64_t value, const param_choice& param);

point point_of(const param_values& size);

}  // namespace vramledger
