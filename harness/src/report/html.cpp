#include <fmt/core.h>

#include <algorithm>

#include "embedded_style.hpp"
#include "gate/ranks.hpp"
#include "report/chart.hpp"
#include "report/documents.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

// The page stays small whatever the results hold; the result file has the rest.
constexpr std::size_t cases_in_full = 200;
constexpr std::size_t ranges_shown = 200;
constexpr std::size_t blocks_shown = 15;

std::string text_cell(std::string_view text) {
  return "<td class=\"text\">" + escape_markup(text) + "</td>";
}

std::string level_cell(gauge measure, const figure& value, const figure& before = {}) {
  std::string text = value ? format_level(measure, *value) : "<span class=\"dim\">unknown</span>";
  if (value && before && value != before) {
    text += fmt::format(" <span class=\"{}\">({}{})</span>", value > before ? "fail" : "pass",
                        value > before ? "+" : "", format_level(measure, *value - *before));
  }
  return "<td>" + text + "</td>";
}

// The first `text_columns` headings are of text; the others of figures.
std::string table(const char* title, std::initializer_list<const char*> headings,
                  std::size_t text_columns, const std::string& rows, std::size_t hidden = 0) {
  if (rows.empty()) return "";
  std::string head;
  std::size_t column = 0;
  for (const char* heading : headings)
    head += fmt::format("<th{}>{}</th>", column++ < text_columns ? " class=\"text\"" : "", heading);
  return fmt::format(
      "<section><h2>{}</h2><div class=\"scroll\"><table><tr>{}</tr>{}</table></div>{}</section>",
      title, head, rows,
      hidden > 0 ? fmt::format("<p class=\"dim\">and {} more in the result file</p>", hidden) : "");
}

const measurement* baseline_figures(const case_result& result) {
  return result.judged.judged_by ? &result.judged.judged_by->figures : nullptr;
}

std::string render_messages(const case_result& result, const update_command& command) {
  std::string html;
  if (!result.run.description.empty())
    html += "<p class=\"dim\">" + escape_markup(result.run.description) + "</p>";
  const auto groups = grouped_by_cause(result.judged.findings);
  for (const auto& group : first_of(groups, blocks_shown)) {
    html += fmt::format("<div class=\"finding{}\"><p><b>{}</b> {}</p>",
                        result.judged.outcome == verdict::pass ? " caught" : "",
                        name_of(group[0]->raised), escape_markup(group[0]->message));
    for (const suspect& named : group[0]->suspects) {
      html += fmt::format(
          "<p><code>{}</code> &nbsp; <b>{}</b> &nbsp; {} &nbsp; <code class=\"dim\">{}</code></p>",
          escape_markup(format_range(named.range)), escape_markup(named.name),
          escape_markup(named.detail), escape_markup(named.place));
    }
    if (!group[0]->hint.empty()) html += "<p>" + escape_markup(group[0]->hint) + "</p>";
    if (group.size() > 1)
      html += fmt::format("<details class=\"dim\"><summary>{} more of the same cause</summary>",
                          group.size() - 1);
    for (const finding* each : std::span(group).subspan(1))
      html += "<p>" + escape_markup(each->message) + "</p>";
    html += group.size() > 1 ? "</details></div>" : "</div>";
  }
  for (const std::string& obstacle : obstacles_of(result))
    html += "<p class=\"unknown\">" + escape_markup(obstacle) + "</p>";
  for (const std::string& remark : remarks_on(result))
    html += "<p class=\"dim\">" + escape_markup(remark) + "</p>";
  if (const auto next = advice_for(result, command)) {
    html += fmt::format("<p>{}:</p><pre>{}</pre>", escape_markup(next->lead),
                        escape_markup(next->command));
  }
  return html;
}

std::string render_charts(const case_result& result) {
  const measurement* before = baseline_figures(result);
  std::string charts;
  for (const auto& [measure, points] : result.run.figures.timeline) {
    const bool has_baseline = before != nullptr && before->timeline.contains(measure);
    charts +=
        render_chart(measure, points,
                     has_baseline ? before->timeline.at(measure) : std::vector<timeline_point>{},
                     result.run.figures.warmup);
  }
  if (charts.empty()) return "";
  return "<h2>Memory over the steps</h2><p class=\"dim\">Solid: this run. Dashed: the baseline. "
         "Thin: peaks within steps. "
         "Shaded: the warm-up.</p><div class=\"columns\">" +
         charts + "</div>";
}

std::string render_counted(const case_result& result) {
  const std::vector<breakdown_part> parts = breakdown_of(result.run.figures);
  const figure& counted = result.run.asked.counted;
  const figure& measured = result.run.figures[gauge::measured][number::peak];
  const double full = std::max({counted.value_or(0), measured.value_or(0), 1.0});
  const auto piece = [&](const std::string& style, double bytes) {
    return fmt::format(R"(<span class="{}" style="width:{:.2f}%"></span>)", style,
                       100 * std::max(0.0, bytes) / full);
  };
  const auto row = [](const std::string& style, const std::string& name, double bytes) {
    return fmt::format(
        R"(<tr><td class="text"><span class="key {}"></span>{}</td><td>{}</td></tr>)", style,
        escape_markup(name), format_bytes(bytes));
  };
  std::string bar;
  std::string rows;
  std::size_t terms = 0;
  for (const auto& [name, bytes] : result.run.asked.counted_terms) {
    if (terms++ < blocks_shown) rows += row("counted", "counted: " + name, bytes);
  }
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const std::string style = fmt::format("part{}", std::min<std::size_t>(index, 3));
    const breakdown_part& part = parts[index];
    bar += piece(style, part.bytes);
    rows += row(style, part.range ? part.name + " in " + format_range(*part.range) : part.name,
                part.bytes);
  }
  if (result.run.figures.context) rows += row("", "context, besides", *result.run.figures.context);
  return fmt::format(
      R"(<section><h2>Counted beside measured</h2>counted: {}<div class="bar">{}</div>measured at its peak{}: {}<div class="bar">{}</div><table>{}</table></section>)",
      counted ? format_bytes(*counted) : "nothing", piece("counted", counted.value_or(0)),
      result.run.device.predicted ? " (predicted)" : "",
      measured ? format_bytes(*measured) : "unknown", bar, rows);
}

std::string render_gauges(const case_result& result) {
  const measurement* before = baseline_figures(result);
  std::string rows;
  for (const auto& [measure, values] : result.run.figures.gauges) {
    const figures then = before != nullptr ? (*before)[measure] : figures{};
    if (values[number::peak] == 0 && then.or_zero(number::peak) == 0 && measure != gauge::allocated)
      continue;
    rows += "<tr>" + text_cell(name_of(measure));
    for (const number which : gauge_numbers)
      rows += level_cell(measure, values[which], then[which]);
    rows += "</tr>";
  }
  return table("Gauges", {"gauge", "setup", "peak", "growth a step", "left"}, 1, rows);
}

std::string render_ranges(const case_result& result) {
  const measurement* before = baseline_figures(result);
  std::map<std::string_view, const range_figures*> earlier;
  if (before != nullptr) {
    for (const range_figures& range : before->ranges) earlier[range.path] = &range;
  }
  const std::vector<range_figures>& ranges = result.run.figures.ranges;
  std::string rows;
  for (const range_figures& range : first_of(ranges, ranges_shown)) {
    const auto then = earlier.find(range.path);
    const bool is_new = before != nullptr && then == earlier.end();
    gauge_figures shown = range.gauges;
    std::erase_if(shown, [](const auto& each) { return each.second.or_zero(number::peak) == 0; });
    if (shown.empty()) shown[gauge::allocated] = {};
    for (const auto& [measure, values] : shown) {
      const figure peak_then =
          then != earlier.end()
              ? figure(figures_of(then->second->gauges, measure).or_zero(number::peak))
              : std::nullopt;
      rows += fmt::format(
          R"(<tr><td class="text" style="padding-left:{}px">{}{}</td>{}<td>{}</td>{}{}{}</tr>)",
          8 + 16 * std::min<std::ptrdiff_t>(std::ranges::count(range.path, '/'), 20),
          escape_markup(range.path.substr(range.path.rfind('/') + 1)),
          is_new ? " <span class=\"unknown\">new</span>" : "", text_cell(name_of(measure)),
          range.calls, level_cell(measure, values.or_zero(number::peak), peak_then),
          level_cell(measure, result.run.figures.window > 0 ? figure(values.or_zero(number::growth))
                                                            : std::nullopt),
          level_cell(measure, values.or_zero(number::left)));
    }
  }
  return table("Ranges", {"range", "gauge", "calls", "peak", "growth a step", "left"}, 2, rows,
               ranges.size() - std::min(ranges.size(), ranges_shown));
}

std::string render_live_blocks(const case_result& result, bool at_peak) {
  const std::vector<const block_group*> groups = live_groups(result.run.figures, at_peak);
  std::string rows;
  for (const block_group* group : first_of(groups, blocks_shown)) {
    rows += "<tr>" + text_cell(group->name + (group->suppressed ? " (suppressed)" : "")) +
            text_cell(format_range(group->range)) + text_cell(name_of(group->measure)) +
            text_cell(group->place) +
            level_cell(group->measure, at_peak ? group->at_peak : group->bytes[number::left]) +
            "</tr>";
  }
  return table(at_peak ? "Live at the peak" : "Live when it ended",
               {"array", "range", "gauge", "from", "size"}, 4, rows,
               groups.size() - std::min(groups.size(), blocks_shown));
}

std::string render_case(const case_result& result, bool is_open, bool in_full,
                        const update_command& command) {
  std::string html = fmt::format(
      R"(<details class="case"{0}><summary><span class="verdict {1}">{1}</span><b>{2}</b><span class="dim">{3} &middot; {4}</span></summary>)",
      is_open ? " open" : "", name_of(result.judged.outcome), escape_markup(result.run.name),
      escape_markup(summary_of(result)), escape_markup(result.run.device.name));
  html += render_messages(result, command);
  if (in_full && !result.run.figures.gauges.empty()) {
    html += render_charts(result) + "<div class=\"columns\">" + render_gauges(result) +
            render_counted(result) + "</div>" + render_ranges(result) +
            render_live_blocks(result, true) +
            (result.run.cut_short ? render_live_blocks(result, false) : "");
  }
  return html + "</details>\n";
}

}  // namespace

std::string render_html(std::span<const case_result> results, const update_command& command) {
  std::string html = fmt::format(
      "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" "
      "content=\"width=device-width\">"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">"
      "<title>vramledger: {0}</title><style>\n{1}</style></head><body><h1>GPU memory: {0}</h1>\n",
      tally_of(results), embedded_style.front().second);
  for (const job_summary& job : summarize_jobs(results))
    html += "<p>Job " + escape_markup(describe(job)) + "</p>\n";
  std::size_t shown = 0;
  for (const case_result* result : worst_first(results)) {
    const bool is_open =
        results.size() == 1 || (result->judged.outcome >= verdict::unknown && shown < 10);
    html += render_case(*result, is_open, shown++ < cases_in_full, command);
  }
  return html + "</body></html>\n";
}

}  // namespace vramledger
