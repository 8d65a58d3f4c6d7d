#pragma once

#include <array>

#include "predict/formulas/series.hpp"

// How steeply a size with no formula rises with one variable.

namespace vramledger {

struct line_point {
  double at = 0;
  double value = 0;
};

// The samples in which the other variables are at their most, and those in which they are at their
// least, since a branch may be taken at only one end. Each in rising order.
std::array<std::vector<line_point>, 2> lines_along(std::size_t variable, const series& seen);

// The lowest power that keeps up with the values' rise over their least. 0 if they show no rise.
int degree_of_rise(const std::vector<line_point>& line);

// At least that, and more if the whole values or the last few rise faster, as a staircase's or a
// late branch's do. Noise may have raised it.
int steepest_degree_of(const std::vector<line_point>& line);

// A line with so many values can show no higher one: two may be no more than a step.
int highest_degree_shown_by(const std::vector<line_point>& line);

}  // namespace vramledger
