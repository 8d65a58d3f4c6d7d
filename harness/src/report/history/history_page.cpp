// Renders a history as an HTML page with charts.

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "common/support/text.hpp"
#include "report/chart_frame.hpp"
#include "report/history/history_reports.hpp"
#include "report/history/history_words.hpp"
#include "report/html_parts.hpp"

namespace vramledger {
namespace {

// One figure over the commits. The axis spans the data, so that many small rises stand as high as
// one large one.
class commit_chart {
 public:
  commit_chart(const std::vector<history_point>& points, std::vector<figure> values)
      : points_(points), values_(std::move(values)) {
    for (const figure& value : values_) {
      if (!value) continue;
      lowest_ = std::min(lowest_.value_or(*value), *value);
      highest_ = std::max(highest_, *value);
    }
  }

  [[nodiscard]] std::string render(const std::string& title) const {
    if (!lowest_ || highest_ == 0) return "";
    return fmt::format(
        R"(<figure><figcaption>{0}</figcaption><svg viewBox="0 0 480 182" role="img" aria-label="{0} over the commits">)"
        R"(<path class="axis" d="M{1} {2}V{3}H{4}"/><path class="now" d="{5}"/>{6}{7}</svg></figure>)",
        title, left_edge, top_edge, bottom_edge, right_edge, staircase(), dots(), labels());
  }

 private:
  [[nodiscard]] double x(std::size_t index) const {
    return left_edge + 6 +
           (right_edge - left_edge - 6) * static_cast<double>(index) /
               static_cast<double>(values_.size());
  }
  [[nodiscard]] double y(double value) const { return height_of(value, *lowest_, highest_); }

  // The line has a gap where the file was deleted or damaged.
  [[nodiscard]] std::string staircase() const {
    std::string path;
    for (std::size_t index = 0; index < values_.size(); ++index) {
      if (!values_[index]) continue;
      const bool continues = index > 0 && values_[index - 1];
      path += continues ? fmt::format("V{:.1f}", y(*values_[index]))
                        : fmt::format("M{:.1f} {:.1f}", x(index), y(*values_[index]));
      path += fmt::format("H{:.1f}", x(index + 1));
    }
    return path;
  }

  // Each dot has its commit as a tooltip.
  [[nodiscard]] std::string dots() const {
    constexpr std::size_t most_dots = 120;
    std::string markup;
    for (std::size_t index = 0; values_.size() <= most_dots && index < values_.size(); ++index) {
      if (!values_[index]) continue;
      const history_point& point = points_[index];
      markup += fmt::format(
          R"(<circle class="recorded" cx="{:.1f}" cy="{:.1f}" r="2.5"><title>{}</title></circle>)",
          x(index), y(*values_[index]),
          escape_markup(
              join_present({format_bytes(*values_[index]), point.commit, point.subject}, "  ")));
    }
    return markup;
  }

  [[nodiscard]] std::string labels() const {
    const auto day_of = [](const history_point& point) {
      return escape_markup(point.date.empty() ? "now" : point.date);
    };
    return level_labels(*lowest_, highest_) +
           axis_label(left_edge, bottom_edge + 16, "start", day_of(points_.front())) +
           axis_label(right_edge, bottom_edge + 16, "end", day_of(points_.back()));
  }

  const std::vector<history_point>& points_;
  std::vector<figure> values_;
  figure lowest_;
  double highest_ = 0;
};

std::string render_charts(const baseline_history& stored) {
  const auto chart_of = [&](const std::string& title, const auto& figure_of) {
    std::vector<figure> values(stored.points.size());
    std::ranges::transform(stored.points, values.begin(), figure_of);
    return commit_chart(stored.points, std::move(values)).render(title);
  };
  std::string charts = chart_of("steady", std::mem_fn(&history_point::steady)) +
                       chart_of("peak", std::mem_fn(&history_point::peak));
  for (const check raised : {check::growth, check::drift, check::left}) {
    charts += chart_of(fmt::format("debt: {}", name_of(raised)),
                       [&](const history_point& point) -> figure {
                         if (point.found != history_point::state::stored) return std::nullopt;
                         return point.debt.contains(raised) ? point.debt.at(raised) : 0;
                       });
  }
  return "<div class=\"columns\">" + charts + "</div>";
}

std::string render_commits(const baseline_history& stored) {
  std::vector<html::column> columns;
  columns.reserve(history_headings.size());
  for (std::size_t column = 0; column < history_headings.size(); ++column)
    columns.push_back({.heading = history_headings[column], .holds_text = holds_text(column)});
  std::vector<std::vector<html::cell>> rows;
  for (const history_row& row : rows_of(stored)) {
    std::vector<html::cell>& cells = rows.emplace_back();
    for (const std::string& text : row) cells.push_back(html::text_cell(text));
  }
  return html::table("Commits", columns, rows);
}

}  // namespace

std::string render_history_page(const history& all) {
  constexpr std::size_t cases_open = 6;
  std::string body;
  if (!all.gap.empty()) body += "<p class=\"unknown\">" + escape_markup(all.gap) + "</p>\n";
  std::size_t shown = 0;
  for (const baseline_history* stored : most_risen_first(all)) {
    body += fmt::format(
        R"(<details class="case"{}><summary><b>{}</b><span class="dim">{}</span></summary>{}{}</details>)"
        "\n",
        shown++ < cases_open ? " open" : "", escape_markup(title_of(*stored)),
        escape_markup(join(trends_of(*stored), "; ")), render_charts(*stored),
        render_commits(*stored));
  }
  return html::page("history", body);
}

}  // namespace vramledger
