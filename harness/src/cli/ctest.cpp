// The ctest command: judges each test of a CMake project, or stores their baselines.

#include <fmt/core.h>

#include "cli/baseline_update.hpp"
#include "cli/commands.hpp"
#include "cli/ctest_suite.hpp"
#include "cli/gating.hpp"
#include "cli/program_flags.hpp"
#include "cli/update_hint.hpp"
#include "report/test_table.hpp"
#include "report/totals.hpp"
#include "script/devices/gpu_list.hpp"

namespace vramledger {
namespace {

using test_results = std::span<const case_result>;

// Baselines in a build folder would be lost with it, so from there they go beside the sources.
options::measuring with_baselines_of_project(options::measuring given) {
  const std::filesystem::path source = source_folder_of_build(std::filesystem::current_path());
  if (!given.baselines.was_given && !source.empty())
    given.baselines.folder = std::filesystem::proximate(source / default_baselines);
  return given;
}

// An entry for what is no single test's, so that a report of such a run is no pass.
std::optional<measured_run> entry_of_suite(const ctest_outcome& outcome) {
  measured_run entry{.name = "(the suite)", .case_name = "(the suite)", .is_program = true};
  for (const std::string& fault : outcome.faults) cut_short(entry, fault);
  if (entry.cut_short) return entry;
  const auto is_gated = [](const measured_test& test) {
    return !test.entries.empty() || test.gates_itself;
  };
  if (std::ranges::any_of(outcome.tests, is_gated)) return std::nullopt;
  if (const gpu_list found = find_gpus(); found.is_broken) {
    cut_short(entry, "no test used a GPU, and " + found.why_empty + ". Mend the driver");
  } else {
    entry.skipped = skip_reason::no_gpu_tests;
  }
  return entry;
}

// All entries in one list, in which those of a test follow each other.
std::vector<case_result> judge_tests(ctest_outcome& outcome, const options::measuring& given,
                                     bool allows_new) {
  const baseline_store store(given.baselines.folder);
  std::vector<std::pair<measured_run, stored_baselines>> entries;
  bool has_baselines = false;
  const auto add = [&](measured_run run) {
    stored_baselines stored = store.load_for(run);
    has_baselines = has_baselines || stored.profile;
    entries.emplace_back(std::move(run), std::move(stored));
  };
  const std::optional<measured_run> of_suite = entry_of_suite(outcome);
  for (measured_test& test : outcome.tests) {
    for (measured_run& entry : test.entries) add(std::move(entry));
  }
  if (of_suite) add(*of_suite);

  std::vector<case_result> results;
  for (auto& [run, stored] : entries) {
    policy rules = policy_for(run, given.strict);
    // If no test has one, the folder or the card is wrong, and nothing would be compared.
    rules.needs_baseline = !allows_new || !has_baselines;
    results.push_back(
        judge_entry(std::move(run), std::exchange(stored, {}), rules, given.baselines));
  }
  return results;
}

std::vector<test_results> by_test(test_results results) {
  std::vector<test_results> tests;
  while (!results.empty()) {
    const auto end = std::ranges::find_if(results, [&](const case_result& each) {
      return each.run.case_name != results.front().run.case_name;
    });
    tests.emplace_back(results.begin(), end);
    results = {end, results.end()};
  }
  return tests;
}

bool is_new_test(test_results entries) {
  return std::ranges::none_of(entries, [](const case_result& each) {
    return each.judged.judged_by || each.run.cut_short || each.run.skipped;
  });
}

// Whether the table says all there is to say: the lack of a baseline, and any leaks.
bool is_covered_by_table(const case_result& entry) {
  const auto is_a_leak = [](const finding& each) { return each.raised == check::growth; };
  return entry.run.faults.empty() &&
         entry.judged.problems.size() == (entry.judged.lacks_baseline ? 1U : 0U) &&
         std::ranges::all_of(entry.judged.findings, is_a_leak);
}

std::vector<test_row> rows_of_new_tests(const std::vector<test_results>& tests) {
  std::vector<test_row> rows;
  for (const test_results entries : tests) {
    if (is_new_test(entries)) rows.push_back(row_of_test(entries));
  }
  return rows;
}

bool has_leaks(const std::vector<test_row>& rows) {
  return std::ranges::any_of(rows, [](const test_row& row) { return !row.leaks.empty(); });
}

// Failures come last, where the reader of a long log looks.
void show_tests(const std::vector<test_results>& tests, const options::ctest& given,
                const update_command& hint, const console& out) {
  std::vector<const case_result*> shown;
  for (const test_results entries : tests) {
    const bool is_new = is_new_test(entries);
    for (const case_result& entry : entries) {
      if (!is_new || !is_covered_by_table(entry)) shown.push_back(&entry);
    }
  }
  std::ranges::stable_sort(shown, {}, [](const case_result* each) { return each->judged.outcome; });
  for (const case_result* entry : shown) out.show(*entry, hint);

  const std::vector<test_row> rows = rows_of_new_tests(tests);
  if (rows.empty()) return;
  out.line(fmt::format("no baseline yet for {}:", count_of(std::ssize(rows), "test")));
  out.print(render_test_table(rows));
  out.line(has_leaks(rows) ? "To store them, with the leaks as debt: " +
                                 update_command_of_suite(given, {"--accept-debt"})
                           : "To store them: " + update_command_of_suite(given, {}));
}

int store_tests(const std::vector<test_results>& tests, const options::ctest& given,
                const options::measuring& measuring, const update_command& hint,
                const console& out) {
  const std::vector<test_row> rows = rows_of_new_tests(tests);
  out.print(render_test_table(rows));
  baseline_update update(measuring, given.storing, result_source::this_run, out, hint);
  for (const test_results entries : tests) update.add_case(entries);
  const int exit_code = update.commit();
  if (exit_code != 0 && has_leaks(rows) && !given.storing.approval.accept_all_debt)
    out.line("To store all leaks as debt: " + update_command_of_suite(given, {"--accept-debt"}));
  return exit_code;
}

}  // namespace

int ctest_command(const options::ctest& given) {
  given.update ? check_debt_selectors(given.storing.approval)
               : refuse_storing_flags(given.storing, "ctest");
  const ctest_arguments arguments(given.ctest_arguments);
  const options::measuring measuring = with_baselines_of_project(given.measuring);
  mark_result_as_unfinished(measuring.outputs);
  ctest_outcome outcome = measure_tests(given, arguments, measuring.baselines.folder);

  std::map<std::string, std::string> ctest_names;
  std::int64_t left_alone = 0;
  for (const measured_test& test : outcome.tests) {
    ctest_names[test.name] = test.ctest_name;
    left_alone += test.entries.empty() ? 1 : 0;
  }
  const update_command hint = update_hint_for_test(given, measuring, std::move(ctest_names));
  const std::vector<case_result> results = judge_tests(outcome, measuring, given.allows_new);
  write_reports(measuring.outputs, result_source::this_run, results, hint);

  const console out = console_for(measuring.outputs);
  out.line("");
  int exit_code = results.empty() ? 0 : exit_code_of(overall_verdict(results));
  if (given.update) {
    exit_code = store_tests(by_test(results), given, measuring, hint, out);
  } else {
    show_tests(by_test(results), given, hint, out);
    out.line(fmt::format("GPU memory: {}; {} left alone", tally_of(results),
                         count_of(left_alone, "test")));
  }
  if (outcome.end.clean() || !outcome.faults.empty()) return exit_code;
  // CTest has named the log in our mirror of that folder, which is gone.
  out.line(fmt::format("CTest {}. Its logs are in {}", outcome.end.describe(),
                       (arguments.build / "Testing/Temporary").string()));
  return exit_code_of(verdict::fail);
}

}  // namespace vramledger
