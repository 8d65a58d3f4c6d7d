// Renders a history for the terminal.

#include <fmt/core.h>

#include <algorithm>

#include "common/support/text.hpp"
#include "report/history/history_reports.hpp"
#include "report/history/history_words.hpp"

namespace vramledger {
namespace {

// A column with nothing in it is left out.
std::string render_table(std::vector<history_row> rows) {
  std::array<std::size_t, history_headings.size()> widths{};
  for (const history_row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (row[column].empty()) continue;
      widths[column] = std::max(
          {widths[column], row[column].size(), std::string_view(history_headings[column]).size()});
    }
  }
  std::ranges::copy(history_headings, rows.emplace(rows.begin())->begin());
  std::string text;
  for (const history_row& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string padding(widths[column] - row[column].size(), ' ');
      line += "  " + (holds_text(column) ? row[column] + padding : padding + row[column]);
    }
    text += printable(line.substr(0, line.find_last_not_of(' ') + 1)) + "\n";
  }
  return text;
}

}  // namespace

std::string render_history_tables(const history& all) {
  std::vector<std::string> parts;
  for (const baseline_history* stored : most_risen_first(all)) {
    std::string& text = parts.emplace_back(printable(title_of(*stored)) + "\n");
    text += render_table(rows_of(*stored));
    for (const std::string& line : trends_of(*stored)) text += "  " + printable(line) + "\n";
  }
  if (!all.gap.empty()) parts.push_back(printable("note: " + all.gap) + "\n");
  return join(parts, "\n");
}

}  // namespace vramledger
