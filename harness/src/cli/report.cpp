// The report and diff commands.

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "cli/stored_results.hpp"
#include "cli/update_hint.hpp"
#include "common/support/files.hpp"
#include "gate/baselines/approval.hpp"
#include "gate/baselines/baseline_store.hpp"
#include "predict/fit/size_limits.hpp"
#include "report/explanation_words.hpp"
#include "report/result_json.hpp"
#include "report/totals.hpp"

namespace vramledger {
namespace {

constexpr std::size_t ranks_shown = 4;

// A baseline is shown as a case with no verdict.
struct compared_case {
  baseline figures;
  std::optional<verdict> outcome;
  std::string profile;
};

std::map<std::string, compared_case> load_for_diff(const std::string& file) {
  const std::string text = read_file(file, limits::stored_file_bytes);
  std::map<std::string, compared_case> cases;
  const json_node root = json_node::parse(text, file);
  if (!root.find("verdict") && (root.find("setup") || root.find("step")) &&
      !root.find("range_peaks")) {
    for (const case_spec& spec : select_cases({.paths = {file}}))
      cases[spec.name] = {baseline_of(predicted_run_of(spec))};
    return cases;
  }
  if (root.find("range_peaks")) {
    const baseline stored = parse_baseline(text, file);
    cases[stored.name] = {stored};
    return cases;
  }
  for (const case_result& result : parse_results(text, file)) {
    const std::string key = cases.contains(result.run.name)
                                ? result.run.name + " on " + result.run.device.profile
                                : result.run.name;
    cases[key] = {.figures = baseline_of(result.run),
                  .outcome = result.judged.outcome,
                  .profile = result.run.device.profile};
  }
  return cases;
}

}  // namespace

stored_results load_results(const std::vector<std::string>& paths) {
  stored_results stored;
  for (const std::string& path : paths) {
    for (const std::filesystem::path& file : json_files_in({path})) {
      for (case_result& entry : parse_results(read_file(file, limits::stored_file_bytes), file)) {
        stored.origins[{.profile = entry.run.device.profile, .name = entry.run.name}] = {
            .file = file, .baselines = entry.judged.baselines_folder};
        stored.entries.push_back(std::move(entry));
      }
    }
  }
  if (stored.entries.empty())
    throw input_error(join(paths, " "), "there are no results", "Give files that --json wrote");
  return stored;
}

int report_command(const options::report& given) {
  invalidate_old_reports(given.outputs, given.results);
  check_outputs(given.outputs);
  stored_results stored = load_results(given.results);
  std::vector<case_result>& results = stored.entries;
  std::ranges::stable_sort(results, {}, [](const case_result& result) {
    return std::tie(result.run.case_name, result.run.rank);
  });
  mark_incomplete_jobs_unknown(results);
  const update_command hint = update_hint_for_report(given, std::move(stored.origins));

  // Of a large job, the worst few ranks stand for the rest.
  const console out = console_for(given.outputs);
  std::map<std::string, std::size_t> shown;
  for (const case_result* result : worst_first(results)) {
    if (!result->run.rank || shown[result->run.case_name]++ < ranks_shown)
      out.show(*result, hint, needs_sizes(*result));
  }
  out.show_totals(results);
  write_reports(given.outputs, result_source::stored_files, results, hint);
  return exit_code_of(overall_verdict(results));
}

int diff_command(const options::diff& given) {
  const auto before = load_for_diff(given.files[0]);
  const auto after = load_for_diff(given.files[1]);
  std::vector<std::string> lines;
  for (const auto& [name, now] : after) {
    const auto old = before.find(name);
    if (old == before.end()) {
      lines.push_back(name + ": new");
      continue;
    }
    std::vector<change> changes = changes_between(old->second.figures, now.figures);
    if (now.outcome && old->second.outcome) {
      if (now.profile != old->second.profile)
        changes.insert(changes.begin(), change{"device", old->second.profile, now.profile});
      if (now.outcome != old->second.outcome) {
        changes.insert(changes.begin(),
                       change{"verdict", std::string(name_of(*old->second.outcome)),
                              std::string(name_of(*now.outcome))});
      }
    }
    const size_changes resized = size_changes_between(old->second.figures.sizes, now.figures.sizes);
    std::ranges::copy(lines_of(resized, name), std::back_inserter(lines));
    if (!changes.empty() && resized.empty()) lines.push_back(name + ":");
    for (const change& each : changes) lines.push_back("  " + describe(each));
  }
  for (const auto& [name, old] : before) {
    if (!after.contains(name)) lines.push_back(name + ": gone");
  }
  if (lines.empty()) lines.emplace_back("no differences");
  for (const std::string& line : lines) console(stdout).line(line);
  return 0;
}

}  // namespace vramledger
