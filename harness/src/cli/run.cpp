// The run command.

#include "cli/commands.hpp"
#include "cli/gating.hpp"
#include "cli/orphans.hpp"
#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "cli/suite.hpp"
#include "cli/update_hint.hpp"
#include "gate/judge.hpp"
#include "report/explanation_words.hpp"
#include "report/totals.hpp"

namespace vramledger {

case_result judge_entry(measured_run run, const stored_baselines& stored, const policy& rules,
                        const options::baselines& source) {
  judgement judged = judge(run, stored, rules);
  if (source.folder != default_baselines) judged.baselines_folder = stored_form_of(source.folder);
  return {std::move(run), std::move(judged)};
}

int judge_cases(case_set chosen, const options::measuring& given, const console& out) {
  const baseline_store store(given.baselines.folder);
  std::vector<case_result> results;
  suite cases(std::move(chosen.cases), given, {.runs_without_gpu = chosen.runs_without_gpu}, out);
  cases.measure([&](std::vector<measured_run> runs) {
    const std::size_t first = results.size();
    for (measured_run& run : runs) {
      const stored_baselines stored = store.load_for(run);
      const policy rules = policy_for(run, given.strict);
      results.push_back(judge_entry(std::move(run), stored, rules, given.baselines));
    }
    const std::span<const case_result> entries = std::span(results).subspan(first);
    const case_result* fullest = fullest_of(entries);
    for (const case_result& entry : entries)
      out.show(entry, chosen.hint, &entry == fullest && (chosen.shows_sizes || needs_sizes(entry)));
  });
  if (chosen.orphans.prevents_a_pass) {
    case_result unowned{
        .run = {.name = "(baselines with no case)", .case_name = "(baselines with no case)"}};
    unowned.run.device = results.back().run.device;
    cut_short(unowned.run, stored_form_of(chosen.orphans.text));
    out.show(results.emplace_back(std::move(unowned)), chosen.hint);
  } else if (!chosen.orphans.text.empty()) {
    out.line("note: " + chosen.orphans.text);
  }
  out.show_totals(results);
  write_reports(given.outputs, result_source::this_run, results, chosen.hint);
  return exit_code_of(overall_verdict(results));
}

int run_command(const options::run& given) {
  case_set chosen{.cases = select_cases(given.selection),
                  .hint = update_hint_for_cases(given.selection, given.measuring, {}),
                  .shows_sizes = !given.selection.settings.empty()};
  chosen.orphans = note_on_orphans(given.selection,
                                   baseline_store(given.measuring.baselines.folder), chosen.cases);
  return judge_cases(std::move(chosen), given.measuring, console_for(given.measuring.outputs));
}

}  // namespace vramledger
