// Renders results as one HTML page.

#include <fmt/core.h>

#include <algorithm>

#include "common/support/text.hpp"
#include "report/chart.hpp"
#include "report/documents.hpp"
#include "report/explanation_words.hpp"
#include "report/html_parts.hpp"
#include "report/size_chart.hpp"
#include "report/totals.hpp"

namespace vramledger {
namespace {

using html::baseline_figures;

// The page stays small whatever the results hold; the result file has the rest.
constexpr std::size_t cases_in_full = 200;

std::string render_findings_as_html(const case_result& result) {
  std::string page;
  if (!result.run.description.empty())
    page += "<p class=\"dim\">" + escape_markup(result.run.description) + "</p>";
  if (std::vector<std::string> lines = lines_of(size_changes_of(result), result.run.name);
      !lines.empty()) {
    for (std::string& each : lines) each = escape_markup(each);
    page += "<pre>" + join(lines, "\n") + "</pre>";
  }
  const std::vector<finding> findings = findings_except_fits(result);
  const auto groups = grouped_by_cause(findings);
  for (const auto& group : first_of(groups, html::rows_shown)) {
    page += fmt::format("<div class=\"finding{}\"><p><b>{}</b> {}</p>",
                        result.judged.outcome == verdict::pass ? " caught" : "",
                        name_of(group[0]->raised), escape_markup(group[0]->message));
    for (const suspect& named : group[0]->suspects) page += html::render_owner(named);
    if (!group[0]->hint.empty()) page += "<p>" + escape_markup(group[0]->hint) + "</p>";
    if (group.size() > 1)
      page += fmt::format("<details class=\"dim\"><summary>{} more of the same cause</summary>",
                          group.size() - 1);
    for (const finding* each : std::span(group).subspan(1))
      page += "<p>" + escape_markup(each->message) + "</p>";
    page += group.size() > 1 ? "</details></div>" : "</div>";
  }
  for (const std::string& reason :
       result.run.is_profiled ? troubles_of(result.run) : reasons_for_unknown(result))
    page += "<p class=\"unknown\">" + escape_markup(reason) + "</p>";
  return page;
}

std::string render_remarks(const case_result& result, const update_command& command) {
  std::string page;
  for (const std::string& pool : describe_pools(result.run))
    page += "<p><b>pool</b> " + escape_markup(pool) + "</p>";
  for (const std::string& remark : notes_of(result))
    page += "<p class=\"dim\">" + escape_markup(remark) + "</p>";
  if (const auto next = advice_for(result, command)) {
    page += fmt::format("<p>{}:</p><pre>{}</pre>", escape_markup(next->lead),
                        escape_markup(next->command));
  }
  return page;
}

std::string render_charts(const case_result& result) {
  const measurement* before = baseline_figures(result);
  const bool has_steps = result.run.figures.steps > 0;
  std::string charts;
  for (const auto& [measure, points] : result.run.figures.timeline) {
    const bool has_baseline =
        before != nullptr && before->timeline.contains(measure) && (before->steps > 0) == has_steps;
    charts +=
        render_chart(measure, points,
                     has_baseline ? before->timeline.at(measure) : std::vector<timeline_point>{},
                     result.run.figures.warmup, has_steps ? "steps" : "launches and allocations");
  }
  if (charts.empty()) return "";
  if (!has_steps) {
    return "<h2>Each gauge over the launches</h2><p class=\"dim\">Solid: this run's lowest level. "
           "Dashed: "
           "the baseline's. Thin: the highest.</p><div class=\"columns\">" +
           charts + "</div>";
  }
  return "<h2>Each gauge over the steps</h2><p class=\"dim\">Solid: this run. Dashed: the "
         "baseline. "
         "Thin: peaks within steps. "
         "Shaded: the warm-up.</p><div class=\"columns\">" +
         charts + "</div>";
}

std::string render_size_charts(const measured_run& run) {
  if (!run.sizes || run.sizes->curves.empty()) return "";
  std::string charts;
  for (const peak_curve& curve : run.sizes->curves)
    charts += render_size_chart(curve, is_approximate(run));
  return "<h2>The peak against the size</h2><p class=\"dim\">Solid: the predicted peak with the "
         "context, on "
         "logarithmic axes. Dots: the sizes that were recorded. Red: the card, less the margin.</p>"
         "<div class=\"columns\">" +
         charts + "</div>";
}

std::string render_counted(const case_result& result) {
  const std::vector<breakdown_part> parts = breakdown_of(result.run.figures);
  const figure& counted = result.run.asked.counted;
  const figure measured = result.run.figures[gauge::measured].whole_peak();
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
    if (terms++ < html::rows_shown) rows += row("counted", "counted: " + name, bytes);
  }
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const std::string style = fmt::format("part{}", std::min<std::size_t>(index, 3));
    const breakdown_part& part = parts[index];
    if (part.bytes == 0) continue;
    bar += piece(style, part.bytes);
    rows += row(style, part.range ? part.name + " in " + format_range(*part.range) : part.name,
                part.bytes);
  }
  if (result.run.figures.context) rows += row("", "context, besides", *result.run.figures.context);
  const std::string counted_bar =
      counted ? fmt::format(R"(counted: {}<div class="bar">{}</div>)", format_bytes(*counted),
                            piece("counted", *counted))
              : "";
  return fmt::format(
      R"(<section><h2>{}</h2>{}measured at its peak{}: {}<div class="bar">{}</div><table>{}</table></section>)",
      counted ? "Counted beside measured" : "What the driver holds", counted_bar,
      result.run.device.predicted ? " (predicted)" : "",
      measured ? format_bytes(*measured) : "unknown", bar, rows);
}

struct case_display {
  bool is_open = false;
  bool in_full = false;  // with charts and tables
};

// The gate's own figures. Their charts show a leak that is too small for the stacked one.
std::string render_gate_figures(const case_result& result) {
  const bool has_growth =
      std::ranges::count(result.judged.findings, check::growth, &finding::raised) > 0;
  return html::folded("Gauges and ranges",
                      render_charts(result) + html::render_gauges(result) + render_counted(result) +
                          html::render_ranges(result) +
                          (result.run.cut_short ? html::render_blocks_left(result) : ""),
                      has_growth || !result.run.explained);
}

std::string render_case_summary(const case_result& result) {
  const measured_run& run = result.run;
  if (run.is_profiled) {
    return fmt::format(R"(<b>{}</b><span class="dim">{}{}</span>)", escape_markup(run.name),
                       run.explained ? format_bytes(run.explained->peak) + " &middot; " : "",
                       escape_markup(run.device.name));
  }
  return fmt::format(
      R"(<span class="verdict {0}">{0}</span><b>{1}</b><span class="dim">{2} &middot; {3}</span>)",
      name_of(result.judged.outcome), escape_markup(run.name), escape_markup(summary_of(result)),
      escape_markup(run.device.name));
}

std::string render_case(const case_result& result, case_display display,
                        const update_command& command) {
  const bool has_figures = display.in_full && !result.run.figures.gauges.empty();
  std::string page = fmt::format(R"(<details class="case"{}><summary>{}</summary>)",
                                 display.is_open ? " open" : "", render_case_summary(result)) +
                     render_findings_as_html(result);
  if (has_figures)
    page += html::render_explanation(result) + html::render_owner_changes(result) +
            render_size_charts(result.run);
  page += render_remarks(result, command);
  return page + (has_figures ? render_gate_figures(result) : "") + "</details>\n";
}

}  // namespace

std::string render_html(std::span<const case_result> results, const update_command& command) {
  const bool is_a_profile =
      !results.empty() &&
      std::ranges::all_of(results, [](const case_result& each) { return each.run.is_profiled; });
  std::string page;
  for (const job_summary& job : is_a_profile ? std::vector<job_summary>() : summarize_jobs(results))
    page += "<p>Job " + escape_markup(describe(job)) + "</p>\n";
  std::size_t shown = 0;
  for (const case_result* result : worst_first(results)) {
    const bool is_open =
        results.size() == 1 || (result->judged.outcome >= verdict::unknown && shown < 10);
    page += render_case(*result, {.is_open = is_open, .in_full = shown++ < cases_in_full}, command);
  }
  return html::page(is_a_profile ? results.front().run.case_name : tally_of(results), page);
}

}  // namespace vramledger
