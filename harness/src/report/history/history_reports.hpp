#pragma once

#include "report/history/history.hpp"

namespace vramledger {

// For each baseline, its trends and a row for each commit.
std::string render_history_tables(const history& all);

// The same with charts, on one page with no scripts or links.
std::string render_history_page(const history& all);

}  // namespace vramledger
