#pragma once

#include <string>
#include <vector>

#include "report/wording.hpp"

// The pieces that the sections of the HTML page share.

namespace vramledger::html {

// The page stays small whatever the results hold; the result file has the rest.
inline constexpr std::size_t rows_shown = 15;
inline constexpr std::size_t longest_label = 160;  // in bytes

struct cell {
  std::string markup;
  bool is_known = true;  // a column with no known cell is left out
};

struct column {
  const char* heading;
  bool holds_text = false;
};

// A whole document, which loads nothing and runs no script.
std::string page(const std::string& title, const std::string& body);

cell text_cell(std::string_view text);
// A figure, with its change from `before` if that differs.
cell level_cell(gauge measure, const figure& value, const figure& before = {});

// Empty if there are no rows. The title may be empty. `hidden` more are left to the result file.
std::string table(const char* title, const std::vector<column>& columns,
                  const std::vector<std::vector<cell>>& rows, std::size_t hidden = 0);

// An owner's name, line and source text, with a call stack that unfolds.
std::string render_owner(const suspect& named, const std::string& first_markup = "");
// Markup that is hidden until its summary is clicked. Empty if the markup is.
std::string folded(std::string_view summary, const std::string& markup, bool is_open = false);

// Null if there is no baseline.
const measurement* baseline_figures(const case_result& result);

std::string render_owner_changes(const case_result& result);
// The gauges and ranges that hold bytes come first, and the others are folded.
std::string render_gauges(const case_result& result);
std::string render_ranges(const case_result& result);
std::string render_blocks_left(const case_result& result);

// Empty if the run has no explanation. The three after it need one.
std::string render_explanation(const case_result& result);
std::string render_stacked_chart(const measured_run& run);
std::string render_icicle(const case_result& result);
// A square of the owner's colour in the chart.
std::string chart_key(const explanation& explained, const peak_owner& owner);

}  // namespace vramledger::html
