#include "cli/commands.hpp"
#include "cli/gating.hpp"
#include "cli/orphans.hpp"
#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "cli/suite.hpp"
#include "cli/update_hint.hpp"
#include "gate/judge.hpp"

namespace vramledger {

int judge_cases(std::vector<case_spec> cases, const options& given, const console& out) {
  const baseline_store store(given.baselines);
  const update_command hint = update_hint_for(given);
  const std::string orphans = note_on_orphans(given, store, cases);
  std::vector<case_result> results;
  suite(std::move(cases), given, out).measure([&](std::vector<measured_run> runs) {
    for (measured_run& run : runs) {
      judgement judged = judge(run, store.load_for(run), {.strict = given.strict});
      if (given.baselines != default_baselines)
        judged.baselines_folder = stored_form_of(given.baselines);
      results.push_back({std::move(run), std::move(judged)});
      out.show(results.back(), hint);
    }
  });
  if (!orphans.empty()) out.line(orphans);
  out.show_totals(results);
  write_reports(given, results, hint);
  return exit_code_of(overall_verdict(results));
}

int run_command(const options& given) {
  return judge_cases(select_cases(given), given, console_for(given));
}

}  // namespace vramledger
