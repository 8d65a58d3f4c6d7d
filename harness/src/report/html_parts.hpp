#pragma once

#include <string>
#include <vector>

#include "report/wording.hpp"

// The pieces that the sections of the HTML page share.

namespace vramledger::html {

// The page stays small whatever the results hold; the result file has the rest.
inline constexpr std::size_t rows_shown = 15;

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

// Empty if there are no rows. `hidden` more are left to the result file.
std::string table(const char* title, const std::vector<column>& columns,
                  const std::vector<std::vector<cell>>& rows, std::size_t hidden = 0);

// An owner's name, line and source text, with a call stack that unfolds.
std::string render_owner(const suspect& named);

// Null if there is no baseline.
const measurement* baseline_figures(const case_result& result);

std::string render_owner_changes(const case_result& result);
std::string render_gauges(const case_result& result);
std::string render_ranges(const case_result& result);
std::string render_live_blocks(const case_result& result, live_at moment);

}  // namespace vramledger::html
