#include "report/history/history_words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "common/support/text.hpp"

namespace vramledger {
namespace {

std::string signed_bytes(double bytes) {
  return (bytes > 0 ? "+" : "") + format_bytes(bytes);
}

std::string change_between(double first, double last) {
  if (first == last) return "";
  const double percent = 100 * (last - first) / std::max(first, 1.0);
  return first == 0 || std::abs(percent) < 0.05 ? signed_bytes(last - first)
                                                : fmt::format("{:+.1f}%", percent);
}

std::string trend_text(const char* figure_name, const trend& moved) {
  std::string text = fmt::format("{} {}", figure_name, format_bytes(moved.first));
  if (moved.rises + moved.falls == 0) return text + ", unchanged";
  text += " -> " + format_bytes(moved.last);
  if (moved.last != moved.first) text += " (" + change_between(moved.first, moved.last) + ")";
  std::vector<std::string> parts;
  if (moved.rises > 0) {
    parts.push_back(fmt::format("{} of {}{}", count_of(moved.rises, "rise"),
                                moved.rises > 1 ? "at most " : "",
                                format_bytes(moved.largest_rise)));
  }
  if (moved.falls > 0) parts.push_back(count_of(moved.falls, "fall"));
  return text + ", in " + join(parts, " and ");
}

std::string debt_of(const history_point& point) {
  if (point.debt.empty()) return point.debts.empty() ? "" : "of objects";
  std::vector<std::string> parts;
  parts.reserve(point.debt.size());
  for (const auto& [raised, bytes] : point.debt)
    parts.push_back(fmt::format("{} {}", format_bytes(bytes),
                                raised == check::growth ? "a step" : name_of(raised)));
  return join(parts, ", ");
}

std::string subject_of(const history_point& point) {
  if (point.found == history_point::state::deleted) return "deleted: " + point.subject;
  if (point.found == history_point::state::stored) return point.subject;
  return fmt::format("damaged ({}): {}", point.damage, point.subject);
}

// Makes a figure's three cells in each row: its value, its change, and its change since the first
// row.
class level_cells {
 public:
  std::array<std::string, 3> of(const figure& value) {
    if (!value) return {"-", "", ""};
    if (!first_) first_ = latest_ = value;
    const double change = *value - *std::exchange(latest_, value);
    return {format_bytes(*value), change == 0 ? "" : signed_bytes(change),
            change_between(*first_, *value)};
  }

 private:
  figure first_;
  figure latest_;
};

}  // namespace

std::string title_of(const baseline_history& stored) {
  return fmt::format("{}  ({}{}{})", stored.name, stored.profile, stored.what.empty() ? "" : ": ",
                     stored.what);
}

std::vector<std::string> trends_of(const baseline_history& stored) {
  std::vector<std::string> lines;
  if (const auto steady = trend_of(stored, &history_point::steady))
    lines.push_back(trend_text("steady", *steady));
  if (const auto peak = trend_of(stored, &history_point::peak))
    lines.push_back(trend_text("peak", *peak));
  if (stored.points.empty()) return lines;
  constexpr std::size_t debts_shown = 6;
  for (const std::string& debt : first_of(stored.points.back().debts, debts_shown))
    lines.push_back("debt: " + debt);
  return lines;
}

std::vector<history_row> rows_of(const baseline_history& stored) {
  std::vector<history_row> rows;
  level_cells steady_cells;
  level_cells peak_cells;
  for (const history_point& point : stored.points) {
    const auto steady = steady_cells.of(point.steady);
    const auto peak = peak_cells.of(point.peak);
    rows.push_back({point.commit, point.date, steady[0], steady[1], steady[2], peak[0], peak[1],
                    peak[2], debt_of(point), subject_of(point)});
  }
  return rows;
}

std::vector<const baseline_history*> most_risen_first(const history& all) {
  // A case's files stay together.
  std::map<std::string_view, double> ratios;
  std::vector<const baseline_history*> sorted;
  for (const baseline_history& stored : all.baselines) {
    sorted.push_back(&stored);
    double& ratio = ratios[stored.name];
    for (const auto level : {&history_point::steady, &history_point::peak}) {
      if (const auto moved = trend_of(stored, level))
        ratio = std::max(ratio, (moved->last + 1) / (moved->first + 1));
    }
  }
  std::ranges::stable_sort(sorted, std::greater{},
                           [&](const baseline_history* each) { return ratios[each->name]; });
  return sorted;
}

}  // namespace vramledger
