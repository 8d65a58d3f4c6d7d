#include "report/html_parts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/support/text.hpp"
#include "embedded_style.hpp"

namespace vramledger::html {
namespace {

std::string tagged(const char* tag, const std::string& text, const char* style = "") {
  if (text.empty()) return "";
  return fmt::format(R"(<{0} class="{1}">{2}</{0}> )", tag, style,
                     escape_markup(shortened(text, 4 * longest_label)));
}

std::string render_stack(const call_site& site) {
  if (site.stack.empty()) return "";
  std::string frames;
  for (const stack_line& frame : site.stack) {
    const bool is_own =
        site.has_line() && frame.file == site.own.file && frame.line == site.own.line;
    frames += fmt::format("<li{}>{}</li>", is_own ? " class=\"own\"" : "",
                          escape_markup(shortened(describe(frame), 2 * longest_label)));
  }
  return R"(<details class="stack"><summary>stack</summary><ol>)" + frames + "</ol></details>";
}

}  // namespace

std::string page(const std::string& title, const std::string& body) {
  return fmt::format(
      "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" "
      "content=\"width=device-width\">"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">"
      "<title>vramledger: {0}</title><style>\n{1}</style></head><body><h1>GPU memory: {0}</h1>\n"
      "{2}</body></html>\n",
      escape_markup(title), embedded_style.front().second, body);
}

cell text_cell(std::string_view text) {
  return {.markup = escape_markup(text), .is_known = !text.empty()};
}

cell level_cell(gauge measure, const figure& value, const figure& before) {
  if (!value) return {.markup = "<span class=\"dim\">unknown</span>", .is_known = false};
  std::string text = "<span>" + format_level(measure, *value) + "</span>";
  if (before && value != before) {
    text += fmt::format(" <span class=\"{}\">({}{})</span>", value > before ? "fail" : "pass",
                        value > before ? "+" : "", format_level(measure, *value - *before));
  }
  return {text};
}

std::string table(const char* title, const std::vector<column>& columns,
                  const std::vector<std::vector<cell>>& rows, std::size_t hidden) {
  if (rows.empty()) return "";
  std::string head;
  std::vector<std::string> lines(rows.size());
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (std::ranges::none_of(rows, [&](const auto& row) { return row[index].is_known; })) continue;
    const char* style = columns[index].holds_text ? " class=\"text\"" : "";
    head += fmt::format("<th{}>{}</th>", style, columns[index].heading);
    for (std::size_t row = 0; row < rows.size(); ++row)
      lines[row] += fmt::format("<td{}>{}</td>", style, rows[row][index].markup);
  }
  std::string body;
  for (const std::string& each : lines) body += "<tr>" + each + "</tr>";
  return fmt::format(
      "<section>{}<table><tr>{}</tr>{}</table>{}</section>", tagged("h2", title), head, body,
      hidden > 0 ? fmt::format("<p class=\"dim\">and {} more in the result file</p>", hidden) : "");
}

std::string folded(std::string_view summary, const std::string& markup, bool is_open) {
  if (markup.empty()) return "";
  return fmt::format(R"(<details class="fold"{}><summary>{}</summary>{}</details>)",
                     is_open ? " open" : "", escape_markup(summary), markup);
}

std::string render_owner(const suspect& named, const std::string& first_markup) {
  const suspect_parts parts = parts_of(named);
  return "<div class=\"owner\">" + first_markup + tagged("code", parts.range) +
         tagged("b", parts.name) + tagged("b", parts.line) + tagged("span", named.detail) +
         tagged("code", parts.text, "source") + tagged("span", parts.place, "dim") +
         render_stack(named.site) + tagged("p", parts.keeper, "keeper") + "</div>";
}

const measurement* baseline_figures(const case_result& result) {
  return result.judged.judged_by ? &result.judged.judged_by->figures : nullptr;
}

}  // namespace vramledger::html
