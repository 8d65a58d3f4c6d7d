#pragma once

#include "report/history/history.hpp"

// What the table and the page of `history` share.

namespace vramledger {

// "heat (portable: allocated)".
std::string title_of(const baseline_history& stored);

// "peak 256 MiB -> 300 MiB (+17.2%), in 12 rises of at most 4 MiB", and the same for steady and
// debt.
std::vector<std::string> trends_of(const baseline_history& stored);

// A point's cells, under these headings.
inline constexpr std::array history_headings{"commit", "date",   "steady", "change", "in all",
                                             "peak",   "change", "in all", "debt",   "subject"};
using history_row = std::array<std::string, history_headings.size()>;

constexpr bool holds_text(std::size_t column) {
  return column < 2 || column >= history_headings.size() - 2;
}

std::vector<history_row> rows_of(const baseline_history& stored);

// The baselines, with the largest relative rise first.
std::vector<const baseline_history*> most_risen_first(const history& all);

}  // namespace vramledger
