#pragma once

#include "measure/summary/site_figures.hpp"

namespace vramledger {

// Joins the sites of an array or line that leaks a little in each of many ranges, as it does when
// the ranges are numbered by the step. No single one of those sites would show the leak.
void join_leaks_across_ranges(std::vector<site_figures>& lines, const pile_finder& piles,
                              const account_reader& reader);

// Gives each of a program's lines its trend, and then calls `join_leaks_across_ranges`.
void add_trends(std::vector<site_figures>& lines, const pile_finder& piles,
                const account_reader& reader);

}  // namespace vramledger
