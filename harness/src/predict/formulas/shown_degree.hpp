#pragma once

#include <array>

#include "predict/formulas/series.hpp"

// How steeply a size with no formula rises with one variable.

namespace vramledger {

struct line_point {
  double at = 0;
  double value = 0;
};

// The samples along one variable, in rising order: once with the other variables at their largest,
// and once at their smallest. A branch may be taken at only one of those ends.
std::array<std::vector<line_point>, 2> lines_along(std::size_t variable, const series& seen);

// The lowest power that rises as fast as the values do above their minimum. 0 if they do not rise.
int degree_of_rise(const std::vector<line_point>& line);

// At least `degree_of_rise`. It is higher if the values as a whole or the last few rise faster, as
// after a late branch. Noise may raise it.
int steepest_degree_of(const std::vector<line_point>& line);

// The highest degree that so many distinct values can show: three values show at most degree 2.
int highest_degree_shown_by(const std::vector<line_point>& line);

}  // namespace vramledger
