#pragma once

#include "summary/site_figures.hpp"

namespace vramledger {

// Gives each of a program's lines its trend. A line that leaks a little in each of many ranges, as
// in ranges that are numbered by the step, becomes one site.
void add_trends(std::vector<site_figures>& lines, const pile_finder& piles,
                const account_reader& reader);

}  // namespace vramledger
