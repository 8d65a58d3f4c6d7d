// The page's tables. Figures come before long text, so that they are never pushed out of sight.

#include <fmt/core.h>

#include <algorithm>

#include "common/support/text.hpp"
#include "report/html_parts.hpp"

namespace vramledger::html {
namespace {

constexpr std::size_t ranges_shown = 200;
constexpr std::size_t owners_shown = 50;

std::size_t hidden_of(std::size_t rows, std::size_t shown) {
  return rows - std::min(rows, shown);
}

column text_column(const char* heading) {
  return {.heading = heading, .holds_text = true};
}

cell owner_cell(suspect named, const std::string& detail = "") {
  named.detail = detail;
  return {render_owner(named)};
}

cell range_cell(const std::string& path, bool is_new) {
  return {fmt::format(R"(<div style="padding-left:{}px">{}{}</div>)",
                      10 * std::min<std::ptrdiff_t>(std::ranges::count(path, '/'), 8),
                      escape_markup(path.substr(path.rfind('/') + 1)),
                      is_new ? " <span class=\"unknown\">new</span>" : "")};
}

}  // namespace

std::string render_owner_changes(const case_result& result) {
  const std::vector<owner_change> changes = owner_changes_of(result);
  std::vector<std::vector<cell>> rows;
  for (const owner_change& change : first_of(changes, owners_shown)) {
    rows.push_back({{fmt::format(R"(<span class="{}">{}</span>)",
                                 change.bytes > 0 ? "fail" : "pass", format_change(change))},
                    owner_cell(change.who)});
  }
  return table("Changes since the baseline", {{"change"}, text_column("owner")}, rows,
               hidden_of(changes.size(), owners_shown));
}

std::string render_gauges(const case_result& result) {
  const measurement* before = baseline_figures(result);
  std::vector<std::vector<cell>> rows;
  std::vector<std::vector<cell>> of_objects;
  for (const auto& [measure, values] : result.run.figures.gauges) {
    const figures stored = before != nullptr ? (*before)[measure] : figures{};
    if (values[number::peak] == 0 && stored.or_zero(number::peak) == 0 &&
        measure != gauge::allocated)
      continue;
    std::vector<cell>& row =
        (counts_bytes(measure) ? rows : of_objects).emplace_back(1, text_cell(name_of(measure)));
    for (const number which :
         {number::growth, number::steady, number::peak, number::left, number::setup})
      row.push_back(level_cell(measure, values[which], stored[which]));
  }
  const std::vector<column> columns{
      text_column("gauge"), {"growth a step"}, {"steady"}, {"peak"}, {"left"}, {"setup"}};
  return table("Gauges", columns, rows) +
         folded("Counts of objects", table("", columns, of_objects));
}

std::string render_ranges(const case_result& result) {
  const measurement* before = baseline_figures(result);
  std::map<std::string_view, const range_figures*> earlier;
  if (before != nullptr) {
    for (const range_figures& range : before->ranges) earlier[range.path] = &range;
  }
  const measurement& now = result.run.figures;
  std::vector<std::vector<cell>> rows;
  std::vector<std::vector<cell>> without_bytes;
  for (const range_figures& range : first_of(now.ranges, ranges_shown)) {
    const auto stored = earlier.find(range.path);
    const bool is_new = before != nullptr && stored == earlier.end() && !range.belongs_to_library;
    gauge_figures shown = range.gauges;
    std::erase_if(shown, [](const auto& each) { return each.second.or_zero(number::peak) == 0; });
    if (shown.empty()) shown[gauge::allocated] = {};
    for (const auto& [measure, values] : shown) {
      const figure stored_peak =
          stored != earlier.end()
              ? figure(figures_of(stored->second->gauges, measure).or_zero(number::peak))
              : std::nullopt;
      const figure growth = now.window > 0 ? figure(values.or_zero(number::growth)) : std::nullopt;
      const bool holds_bytes =
          counts_bytes(measure) && (values.or_zero(number::peak) > 0 || stored_peak > 0);
      (holds_bytes ? rows : without_bytes)
          .push_back({holds_bytes ? range_cell(range.path, is_new) : text_cell(range.path),
                      text_cell(name_of(measure)),
                      {std::to_string(range.calls)},
                      level_cell(measure, values.or_zero(number::peak), stored_peak),
                      level_cell(measure, growth),
                      level_cell(measure, values.or_zero(number::left))});
    }
  }
  const std::vector<column> columns{
      text_column("range"), text_column("gauge"), {"calls"}, {"peak"}, {"growth a step"}, {"left"}};
  return table("Ranges", columns, rows, hidden_of(now.ranges.size(), ranges_shown)) +
         folded("Ranges' objects, and ranges that hold nothing", table("", columns, without_bytes));
}

std::string render_blocks_left(const case_result& result) {
  const std::vector<const block_group*> groups = groups_left(result.run.figures);
  std::vector<std::vector<cell>> rows;
  for (const block_group* group : first_of(groups, rows_shown)) {
    rows.push_back({level_cell(group->measure, group->bytes[number::left]),
                    text_cell(name_of(group->measure)),
                    owner_cell(as_suspect(*group), group->suppressed ? "(suppressed)" : "")});
  }
  return table("Live when it ended", {{"size"}, text_column("gauge"), text_column("owner")}, rows,
               hidden_of(groups.size(), rows_shown));
}

}  // namespace vramledger::html
