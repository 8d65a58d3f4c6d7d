#include "library/assertions/test_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/known/pools.hpp"
#include "common/support/json_fields.hpp"
#include "common/support/text.hpp"
#include "gate/baselines/approval.hpp"
#include "gate/baselines/baseline_store.hpp"
#include "gate/judge.hpp"
#include "report/terminal.hpp"
#include "report/test_table.hpp"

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

// The names and peaks of ranges may depend on the tests that ran before.
std::vector<finding> above_baseline(check asked, const stored_baselines& stored,
                                    const test_request& terms, measured_run& run) {
  const double given_away = asked == check::peak ? static_cast<double>(terms.given_away) : 0;
  for (const gauge measure : all_gauges)
    run.asked.tolerances[measure] = {tolerance::unit::absolute, given_away};
  std::vector<range_figures> ranges = std::exchange(run.figures.ranges, {});
  // A Python program's blocks have no machine frames that would show their pool.
  const bool is_rounded = terms.has_pytorch != 0 ||
                          std::ranges::any_of(run.figures.blocks, [](const block_group& group) {
                            return look_up_pool(group.site.pool).exact_sizes.value != nullptr;
                          });
  const policy rules{.only = asked, .must_leave_nothing = true, .shares_its_pool = is_rounded};
  std::vector<finding> findings = only_of_bytes(judge(run, stored, rules).findings);
  run.figures.ranges = std::move(ranges);
  return findings;
}

void store(baseline_store& baselines, const measured_run& run, const test_request& terms,
           const std::vector<finding>& debt) {
  baseline stored = baseline_of(run);
  if (terms.in_fixtures != nullptr)
    stored.in_fixtures =
        from_json<decltype(stored.in_fixtures)>(json_node::parse(terms.in_fixtures, run.name));
  for (const finding& leak : debt) stored.debt.push_back(debt_for(leak, ""));
  const descriptor lock = baselines.lock();
  replace_files({{baselines.claim(run.device.profile, run.name), text_of(stored)}});
}

json summary_of(const scope_result& measured, const std::vector<finding>& leaks, bool is_new,
                bool are_debt) {
  double leaked = 0;
  for (const finding& each : leaks) leaked += each.value;
  json summary{{"debt", are_debt ? leaked : 0}};
  if (!is_new) return summary;
  const double peak = card_bytes_needed(measured.run.figures);
  summary["row"] = {{"name", measured.run.name},
                    {"peak", peak},
                    {"needed", peak + static_cast<double>(measured.held_beside)},
                    {"leaks", lines_of_leaks(leaks)}};
  return summary;
}

// A lower peak is not enough, since a pool that rounded less by chance may hide a new array.
bool passes_by_totals(const measurement& now, const stored_baselines& stored,
                      const test_request& terms) {
  const auto is_as_before = [&](gauge measure) {
    const figures& own = now[measure];
    const figures& before = stored.profile ? stored.profile->figures[measure] : own;
    return !counts_bytes(measure) ||
           (own.or_zero(number::left) == 0 && own[number::peak] == before[number::peak]);
  };
  const bool is_within_limit =
      terms.limit < 0 || card_bytes_needed(now) <= static_cast<double>(terms.limit);
  return terms.update == 0 && is_within_limit && std::ranges::all_of(all_gauges, is_as_before);
}

}  // namespace

scope_answer judge_test(scope_result measured, const owner_finder& with_owners,
                        const test_request& terms) {
  measured_run& run = measured.run;
  std::optional<baseline_store> baselines;
  stored_baselines stored;
  if (terms.name != nullptr) {
    run.name = run.case_name = stored_form_of(terms.name);
    stored = baselines.emplace(terms.baselines).load_for(run);
  }
  const bool lacks_baseline = baselines && !stored.profile && terms.update == 0;
  const std::string remark = lacks_baseline ? "there is no baseline" : "";
  if (passes_by_totals(run.figures, stored, terms))
    return {VRAMLEDGER_OK, remark, summary_of(measured, {}, lacks_baseline, false).dump()};

  run.figures = with_owners();
  std::vector<finding> leaks;
  if (terms.allowed_leak >= 0)
    leaks = leaks_above(static_cast<double>(terms.allowed_leak), measured);
  std::vector<finding> findings = leaks;
  if (baselines && terms.accepts_debt != 0) {
    findings.clear();
  } else if (!leaks.empty() && stored.profile && !stored.profile->debt.empty()) {
    findings = above_baseline(check::left, stored, terms, run);
  }
  const std::string summary =
      summary_of(measured, leaks, baselines && !stored.profile, findings.empty()).dump();

  if (terms.limit >= 0) {
    std::ranges::move(peak_above_limit(terms.limit, terms.given_away, measured),
                      std::back_inserter(findings));
  } else if (stored.profile && terms.update == 0) {
    std::ranges::move(above_baseline(check::peak, stored, terms, run),
                      std::back_inserter(findings));
  }
  if (!findings.empty())
    return {VRAMLEDGER_EXCEEDED, "GPU memory:\n" + render_findings(findings, {}), summary};
  if (baselines && terms.update != 0) store(*baselines, run, terms, leaks);
  return {VRAMLEDGER_OK, remark, summary};
}

scope_answer gate_peak_of_test(scope_result measured, const owner_finder& with_owners,
                               const std::string& program, const std::string& test,
                               const std::string& baselines, bool update) {
  const std::string name = program + "@" + test;
  const baseline_store store(baselines);
  measured_run& run = measured.run;
  run.name = run.case_name = stored_form_of(name);
  const std::string to_store = "To store these figures, run again with VRAMLEDGER_UPDATE=1";
  if (measured.allocations == 0) {
    const std::optional<baseline> stored = store.load_for(run).profile;
    if (!stored || stored->figures.taken_exact.or_zero(number::peak) == 0) return {};
    if (!update)
      return {VRAMLEDGER_MISUSE,
              "the test took GPU memory in its baseline, and none now. " + to_store};
  }
  const scope_answer answer = judge_test(std::move(measured), with_owners,
                                         {.name = name.c_str(),
                                          .baselines = baselines.c_str(),
                                          .allowed_leak = -1,
                                          .limit = -1,
                                          .update = update ? 1 : 0});
  if (answer.status != VRAMLEDGER_OK) return {answer.status, answer.message + to_store};
  if (answer.message.empty()) return {};
  const std::string start = file_stem_for(stored_form_of(program + "@"));
  const bool program_has_baselines =
      std::ranges::any_of(store.files(), [&](const std::filesystem::path& file) {
        return file.filename().string().starts_with(start);
      });
  return {program_has_baselines ? VRAMLEDGER_MISUSE : VRAMLEDGER_UNAVAILABLE,
          fmt::format("{} has no baseline in {}. {}",
                      program_has_baselines ? "this test" : stored_form_of(program),
                      stored_form_of(baselines), to_store)};
}

std::string table_of_tests(const char* rows) {
  std::vector<test_row> read;
  for (const json& row : json::parse(rows))
    read.push_back({.name = row.at("name"),
                    .peak = row.at("peak"),
                    .needed = row.at("needed"),
                    .leaks = row.at("leaks")});
  return render_test_table(std::move(read));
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
