// Renders results for test runners: JUnit XML, and CTest's measurements.

#include <fmt/core.h>

#include "common/support/text.hpp"
#include "report/documents.hpp"
#include "report/explanation_words.hpp"
#include "report/terminal.hpp"

namespace vramledger {
namespace {

std::string escape_lines(std::string_view text) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& each : lines) each = escape_markup(each);
  return join(lines, "\n");
}

std::string render_testcase(const case_result& result, const update_command& command) {
  const std::string screen = escape_lines(
      render_terminal(result, {.shows_sizes = needs_sizes(result)}, advice_line(result, command)));
  const std::vector<std::string> reasons = reasons_for_unknown(result);
  std::string body = fmt::format("<system-out>{}</system-out>", screen);
  if (result.judged.outcome == verdict::fail && !result.judged.findings.empty()) {
    const finding& first = result.judged.findings.front();
    body =
        fmt::format(R"(<failure type="{}" message="{}: {}">{}</failure>)", name_of(first.raised),
                    escape_markup(format_range(first.range)), escape_markup(first.message), screen);
  } else if (result.judged.outcome >= verdict::unknown) {
    body = fmt::format(R"(<error type="unknown" message="{}">{}</error>)",
                       escape_markup(join(reasons, "; ")), screen);
  } else if (result.judged.outcome == verdict::skip) {
    body = fmt::format(R"(<skipped message="{}"/>)", escape_markup(summary_of(result)));
  }
  return fmt::format(
      "    <testcase name=\"{}\" classname=\"vramledger.{}\" time=\"0\">\n      {}\n    "
      "</testcase>\n",
      escape_markup(result.run.name),
      escape_markup(result.run.device.profile.empty() ? "none" : result.run.device.profile), body);
}

}  // namespace

std::string render_junit(std::span<const case_result> results, const update_command& command) {
  const std::string counts =
      fmt::format(R"(name="vramledger" tests="{}" failures="{}" errors="{}")", results.size(),
                  count_with(verdict::fail, results), count_with(verdict::unknown, results));
  std::string text = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} "
      "skipped=\"{1}\" time=\"0\">\n",
      counts, count_with(verdict::skip, results));
  for (const case_result& result : results) text += render_testcase(result, command);
  return text + "  </testsuite>\n</testsuites>\n";
}

std::string render_ctest_measurements(std::span<const case_result> results) {
  std::string text;
  for (const case_result& result : results) {
    const auto add = [&](const std::string& name, const figure& value) {
      if (!value) return;
      text += fmt::format(
          "<CTestMeasurement type=\"numeric/double\" name=\"{}{}\">{:.17g}</CTestMeasurement>\n",
          results.size() > 1 ? escape_markup(result.run.name) + " " : "", name, *value);
    };
    add("counted", result.run.asked.counted);
    for (const auto& [measure, values] : result.run.figures.gauges) {
      if (values.whole_peak() == 0 && measure != gauge::allocated) continue;
      for (const number which : {number::peak, number::growth, number::left}) {
        add(fmt::format("{} {}", name_of(measure), name_of(which)),
            which == number::peak ? values.whole_peak() : values[which]);
      }
    }
  }
  return text;
}

}  // namespace vramledger
