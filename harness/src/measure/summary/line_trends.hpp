#pragma once

#include "measure/summary/site_figures.hpp"

namespace vramledger {

// An array or line that leaks a little in each of many ranges, as in ranges that are numbered by
// the step, becomes one site.
void join_leaks_across_ranges(std::vector<site_figures>& lines, const pile_finder& piles,
                              const account_reader& reader);

// Gives each of a program's lines its trend, and then does the same.
void add_trends(std::vector<site_figures>& lines, const pile_finder& piles,
                const account_reader& reader);

}  // namespace vramledger
