// The update command.

#include <algorithm>

#include "cli/baseline_update.hpp"
#include "cli/commands.hpp"
#include "cli/gating.hpp"
#include "cli/orphans.hpp"
#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "cli/stored_results.hpp"
#include "cli/suite.hpp"
#include "cli/update_hint.hpp"
#include "common/data/job_ranks.hpp"
#include "gate/judge.hpp"

namespace vramledger {
namespace {

// A folder inside "cases" shares its baselines with the rest of "cases". So add all of "cases", or
// pruning would delete the others' baselines.
std::vector<std::string> whole_folders_of(const options::selection& given,
                                          const std::string& baselines) {
  namespace fs = std::filesystem;
  std::vector<std::string> folders = given.paths;
  for (const std::string& path : given.paths) {
    const auto above = folder_of_cases_above(fs::absolute(path).lexically_normal());
    std::error_code missing;
    if (above && fs::equivalent(above->parent_path() / default_baselines, baselines, missing))
      folders.push_back(*above);
  }
  return folders;
}

// With --prune, every case under PATH keeps its baselines, whatever --filter and --set select.
std::optional<std::vector<case_spec>> cases_to_keep(const options::update& update) {
  if (!update.prune) return std::nullopt;
  const options::selection& given = update.selection;
  if (std::ranges::any_of(given.paths, [](const std::string& path) {
        return !std::filesystem::is_directory(path);
      })) {
    throw input_error("--prune",
                      "with single files it would delete the baselines of every other case",
                      "Name the whole folder of cases");
  }
  std::vector<case_spec> cases =
      select_cases({.paths = whole_folders_of(given, update.measuring.baselines.folder)});
  if (given.settings.empty()) return cases;
  for (case_spec& variant : select_cases(given)) cases.push_back(std::move(variant));
  return cases;
}

// The entries that --filter and PATH choose. All ranks of a job must be there, unless the filters
// are exact names of entries, as in the command that a single rank prints.
std::vector<case_result> chosen_from(std::vector<case_result> entries,
                                     const options::selection& given) {
  std::set<std::string> names;
  std::vector<measured_run*> runs;
  for (case_result& entry : entries) {
    names.insert(entry.run.name);
    runs.push_back(&entry.run);
  }
  const std::set<std::string> chosen = filtered(names, given.filters);
  const bool names_entries =
      !given.filters.empty() && chosen == std::set(given.filters.begin(), given.filters.end());
  if (!names_entries) require_all_ranks(runs);

  std::set<std::string> cases;
  if (!given.paths.empty()) {
    for (const case_spec& spec : select_cases({.paths = given.paths, .settings = given.settings}))
      cases.insert(spec.name);
  }
  std::erase_if(entries, [&](const case_result& entry) {
    return !chosen.contains(entry.run.name) ||
           (!cases.empty() && !cases.contains(entry.run.case_name));
  });
  return entries;
}

int update_from_results(const options::update& given, const console& out) {
  check_debt_selectors(given.storing.approval);
  const auto kept = cases_to_keep(given);
  stored_results stored = load_results(given.from);
  std::vector<case_result> chosen = chosen_from(std::move(stored.entries), given.selection);
  if (chosen.empty())
    throw input_error(join(given.from, " "), "no case is selected",
                      "Check PATH against the names in the results");
  // Group by case, with planted defects last. This is done in place, since a large job's results
  // take hundreds of megabytes.
  const auto case_of = [](const case_result& entry) {
    return std::pair(entry.run.asked.expected.has_value(), std::string_view(entry.run.case_name));
  };
  std::ranges::stable_sort(chosen, {}, case_of);

  const update_command hint =
      update_hint_for_results(given.measuring, given.storing, std::move(stored.origins));
  baseline_update update(given.measuring, given.storing, result_source::stored_files, out, hint);
  for (auto first = chosen.begin(); first != chosen.end() && !first->run.asked.expected;) {
    const auto last = std::ranges::upper_bound(chosen, case_of(*first), {}, case_of);
    update.add_case({first, last});
    first = last;
  }
  if (kept) update.prune(*kept);
  write_reports(given.measuring.outputs, result_source::stored_files, chosen, hint);
  return update.commit();
}

}  // namespace

int update_cases(case_set chosen, const options::measuring& given, const options::storing& storing,
                 const console& out, const std::optional<std::vector<case_spec>>& prune_all_but) {
  check_debt_selectors(storing.approval);
  const baseline_store store(given.baselines.folder);
  const auto planted = std::erase_if(
      chosen.cases, [](const case_spec& spec) { return spec.asked.expected.has_value(); });
  std::vector<std::vector<case_result>> by_case;
  std::vector<case_result> all;
  suite cases(std::move(chosen.cases), given,
              {.runs = storing.runs, .runs_without_gpu = chosen.runs_without_gpu}, out);
  cases.measure([&](const std::vector<measured_run>& runs) {
    std::vector<case_result>& entries = by_case.emplace_back();
    for (const measured_run& run : runs)
      entries.push_back({run, judge(run, store.load_for(run), policy_for(run))});
    all.insert(all.end(), entries.begin(), entries.end());
  });
  if (!chosen.orphans.text.empty()) out.line("note: " + chosen.orphans.text);
  if (planted > 0)
    out.line("left out: " + count_of(static_cast<std::int64_t>(planted), "planted defect"));

  baseline_update update(given, storing, result_source::this_run, out, chosen.hint);
  for (const std::vector<case_result>& entries : by_case) update.add_case(entries);
  if (prune_all_but) update.prune(*prune_all_but);
  write_reports(given.outputs, result_source::this_run, all, chosen.hint);
  return update.commit();
}

int update_baselines_command(const options::update& given) {
  const console out = console_for(given.measuring.outputs);
  if (!given.from.empty()) return update_from_results(given, out);
  case_set chosen{.cases = select_cases(given.selection),
                  .hint = update_hint_for_cases(given.selection, given.measuring, given.storing)};
  if (!given.prune)
    chosen.orphans = note_on_orphans(
        given.selection, baseline_store(given.measuring.baselines.folder), chosen.cases);
  return update_cases(std::move(chosen), given.measuring, given.storing, out, cases_to_keep(given));
}

}  // namespace vramledger
