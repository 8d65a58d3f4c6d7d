#include "cli/commands.hpp"
#include "cli/gating.hpp"
#include "cli/orphans.hpp"
#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "cli/suite.hpp"
#include "cli/update_hint.hpp"
#include "gate/judge.hpp"
#include "report/totals.hpp"

namespace vramledger {

int judge_cases(std::vector<case_spec> cases, const options& given, const console& out) {
  const baseline_store store(given.baselines);
  const update_command hint = update_hint_for(given);
  const std::string orphans = note_on_orphans(given, store, cases);
  std::vector<case_result> results;
  suite(std::move(cases), given, out).measure([&](std::vector<measured_run> runs) {
    for (measured_run& run : runs) {
      judgement judged = judge(run, store.load_for(run), policy_for(run, given.strict));
      if (given.baselines != default_baselines)
        judged.baselines_folder = stored_form_of(given.baselines);
      results.push_back({std::move(run), std::move(judged)});
      out.show(results.back(), hint);
    }
  });
  // Folders of other names may share their baselines, and be run one by one.
  const bool has_all_cases =
      given.paths.empty() || std::ranges::any_of(given.paths, [](const std::string& path) {
        return std::filesystem::canonical(path).filename() == default_cases;
      });
  if (!orphans.empty() && !has_all_cases) {
    out.line("note: " + orphans);
  } else if (!orphans.empty()) {
    case_result unowned{
        .run = {.name = "(baselines with no case)", .case_name = "(baselines with no case)"}};
    unowned.run.device = results.back().run.device;
    cut_short(unowned.run, stored_form_of(orphans));
    out.show(results.emplace_back(std::move(unowned)), hint);
  }
  out.show_totals(results);
  write_reports(given, results, hint);
  return exit_code_of(overall_verdict(results));
}

int run_command(const options& given) {
  return judge_cases(select_cases(given), given, console_for(given));
}

}  // namespace vramledger
