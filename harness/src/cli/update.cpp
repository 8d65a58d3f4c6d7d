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

void check_debt_selectors(const options& given) {
  for (const std::string& selector : given.approval.accepted_debt) {
    const std::optional<check> raised = named<check>(selector.substr(0, selector.find(':')));
    if (raised == check::growth || raised == check::drift || raised == check::left ||
        raised == check::steady || raised == check::peak)
      continue;
    throw input_error("--accept-debt=" + selector, "this names no kind of debt",
                      "Write growth:RANGE, drift:RANGE or left:RANGE");
  }
}

// A folder inside "cases" shares its baselines with the rest of that, so it stands for the whole.
std::vector<std::string> whole_folders_of(const options& given) {
  namespace fs = std::filesystem;
  std::vector<std::string> folders = given.paths;
  for (const std::string& path : given.paths) {
    const auto above = folder_of_cases_above(fs::absolute(path).lexically_normal());
    std::error_code missing;
    if (above && fs::equivalent(above->parent_path() / default_baselines, given.baselines, missing))
      folders.push_back(*above);
  }
  return folders;
}

// Every case under PATH keeps its baselines, whatever --filter and --set select.
std::vector<case_spec> cases_to_keep(const options& given) {
  if (!given.prune) return {};
  if (std::ranges::any_of(given.paths, [](const std::string& path) {
        return !std::filesystem::is_directory(path);
      })) {
    throw input_error("--prune",
                      "with single files it would delete the baselines of every other case",
                      "Name the whole folder of cases");
  }
  std::vector<case_spec> cases = select_cases({.paths = whole_folders_of(given)});
  if (given.settings.empty()) return cases;
  for (case_spec& variant : select_cases(given)) cases.push_back(std::move(variant));
  return cases;
}

// The entries that --filter and PATH choose. A job must be whole, unless a filter names one of its
// entries, as the command that a single rank prints does.
std::vector<case_result> chosen_from(std::vector<case_result> entries, const options& given) {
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
  if (entries.empty())
    throw input_error(join(given.from, " "), "no case is selected",
                      "Check PATH against the names in the results");
  return entries;
}

int update_from_results(const options& given, const console& out) {
  const std::vector<case_spec> kept = cases_to_keep(given);
  stored_results stored = load_results(given.from);
  std::vector<case_result> chosen = chosen_from(std::move(stored.entries), given);
  // Grouped in place, since a large job's results take hundreds of megabytes.
  const auto case_of = [](const case_result& entry) {
    return std::pair(entry.run.asked.expected.has_value(), std::string_view(entry.run.case_name));
  };
  std::ranges::stable_sort(chosen, {}, case_of);

  const update_command hint = update_hint_from(given, std::move(stored.origins));
  baseline_update update(given, out, hint);
  for (auto first = chosen.begin(); first != chosen.end() && !first->run.asked.expected;) {
    const auto last = std::ranges::upper_bound(chosen, case_of(*first), {}, case_of);
    update.add_case({first, last});
    first = last;
  }
  if (given.prune) update.prune(kept);
  write_reports(given, chosen, hint);
  return update.commit();
}

}  // namespace

int update_cases(std::vector<case_spec> cases, const options& given, const console& out) {
  check_debt_selectors(given);
  const std::vector<case_spec> kept = cases_to_keep(given);
  const baseline_store store(given.baselines);
  const std::string orphans = given.prune ? "" : note_on_orphans(given, store, cases);
  const auto planted =
      std::erase_if(cases, [](const case_spec& spec) { return spec.asked.expected.has_value(); });
  std::vector<std::vector<case_result>> measured;
  std::vector<case_result> all;
  suite(std::move(cases), given, out).measure([&](const std::vector<measured_run>& runs) {
    std::vector<case_result>& entries = measured.emplace_back();
    for (const measured_run& run : runs)
      entries.push_back({run, judge(run, store.load_for(run), policy_for(run))});
    all.insert(all.end(), entries.begin(), entries.end());
  });
  if (!orphans.empty()) out.line("note: " + orphans);
  if (planted > 0)
    out.line("left out: " + count_of(static_cast<std::int64_t>(planted), "planted defect"));

  const update_command hint = update_hint_for(given);
  baseline_update update(given, out, hint);
  for (const std::vector<case_result>& entries : measured) update.add_case(entries);
  if (given.prune) update.prune(kept);
  write_reports(given, all, hint);
  return update.commit();
}

int update_baselines_command(const options& given) {
  const console out = console_for(given);
  if (given.from.empty()) return update_cases(select_cases(given), given, out);
  check_debt_selectors(given);
  return update_from_results(given, out);
}

}  // namespace vramledger
