#include "library/assertions/python_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/support/json_fields.hpp"
#include "common/support/text.hpp"
#include "gate/baselines/approval.hpp"
#include "gate/baselines/baseline_store.hpp"
#include "gate/judge.hpp"
#include "report/terminal.hpp"

namespace vramledger {
namespace {

std::vector<finding> only_of_bytes(std::vector<finding> findings) {
  std::erase_if(findings, [](const finding& each) { return !counts_bytes(*each.measure); });
  return findings;
}

std::vector<finding> leaks_above(double allowed, const scope_result& measured) {
  std::vector<finding> leaks = only_of_bytes(check_scope(measured, VRAMLEDGER_NO_LEAK, 0));
  double left = 0;
  for (finding& each : leaks) {
    left += each.value;
    each.message = fmt::format("{} of {} memory is still live", format_bytes(each.value),
                               each.measure == gauge::allocated ? "GPU" : name_of(*each.measure));
    if (allowed > 0) each.message += fmt::format(" ({} allowed in all)", format_bytes(allowed));
  }
  return left > allowed ? leaks : std::vector<finding>{};
}

std::vector<finding> peak_above_limit(std::int64_t limit, std::int64_t given_away,
                                      const scope_result& measured) {
  const double own_peak = card_bytes_needed(measured.run.figures) - static_cast<double>(given_away);
  if (own_peak <= static_cast<double>(limit)) return {};
  return check_scope(measured, VRAMLEDGER_PEAK_AT_MOST, limit);
}

std::vector<finding> peaks_above_baseline(const stored_baselines& stored,
                                          const python_request& terms, measured_run run) {
  for (const gauge measure : all_gauges)
    run.asked.tolerances[measure] = {tolerance::unit::absolute,
                                     static_cast<double>(terms.given_away)};
  run.figures.ranges.clear();
  return only_of_bytes(
      judge(run, stored, {.only = check::peak, .shares_its_pool = terms.has_pytorch != 0})
          .findings);
}

void store(baseline_store& baselines, const measured_run& run, const char* in_fixtures) {
  baseline stored = baseline_of(run);
  stored.in_fixtures =
      from_json<decltype(stored.in_fixtures)>(json_node::parse(in_fixtures, run.name));
  const descriptor lock = baselines.lock();
  static_cast<void>(baselines.load_for(run));  // throws if the file belongs to a case or a program
  replace_files({{baselines.claim(run.device.profile, run.name), text_of(stored)}});
}

}  // namespace

scope_answer judge_for_python(scope_result measured, const python_request& terms) {
  measured_run& run = measured.run;
  std::vector<finding> findings;
  const auto add = [&](std::vector<finding> more) {
    std::ranges::move(more, std::back_inserter(findings));
  };
  if (terms.allowed_leak >= 0) add(leaks_above(static_cast<double>(terms.allowed_leak), measured));
  if (terms.limit >= 0) add(peak_above_limit(terms.limit, terms.given_away, measured));

  std::string remark;
  if (terms.name != nullptr) {
    run.name = run.case_name = stored_form_of(terms.name);
    baseline_store baselines(terms.baselines);
    if (terms.update != 0) {
      if (findings.empty()) store(baselines, run, terms.in_fixtures);
    } else if (const stored_baselines stored = baselines.load_for(run); stored.profile) {
      if (terms.limit < 0) add(peaks_above_baseline(stored, terms, run));
    } else {
      remark = "there is no baseline";
    }
  }
  if (findings.empty()) return {VRAMLEDGER_OK, remark};
  return {VRAMLEDGER_EXCEEDED, "GPU memory:\n" + render_findings(findings, {})};
}

scope_answer kept_in_baseline(const char* name, const device_identity& card,
                              const char* baselines) {
  measured_run run{.is_program = true, .is_scope = true};
  run.name = run.case_name = stored_form_of(name);
  run.device = card;
  try {
    const std::optional<baseline> stored = baseline_store(baselines).load_for(run).profile;
    // A baseline with no kind is of format 1, which had nothing on fixtures.
    const bool is_known = stored && !stored->figures.lacks(missing_fact::kind);
    return {VRAMLEDGER_OK, is_known ? as_json(stored->in_fixtures).dump() : "null"};
  } catch (const input_error& error) {
    return {VRAMLEDGER_MISUSE, error.what()};
  }
}

}  // namespace vramledger
