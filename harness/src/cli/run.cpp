#include "cli/commands.hpp"
#include "cli/gating.hpp"
#include "cli/outputs.hpp"
#include "cli/selection.hpp"
#include "cli/suite.hpp"
#include "cli/update_hint.hpp"
#include "gate/judge.hpp"

namespace vramledger {

int judge_cases(std::vector<case_spec> cases, const options& given, const console& out) {
  const baseline_store store(given.baselines);
  const update_command hint = update_hint_for(given);
  std::vector<case_result> results;
  suite(std::move(cases), given, out).measure([&](std::vector<case_result> entries) {
    for (case_result& entry : entries) {
      judge(entry, store.load_for(entry), given.strict);
      out.show(entry, hint);
      results.push_back(std::move(entry));
    }
  });
  out.show_totals(results);
  write_reports(given, results, hint);
  return exit_code_of(overall_verdict(results));
}

int run_command(const options& given) {
  return judge_cases(select_cases(given), given, console_for(given));
}

}  // namespace vramledger
