// Baselines and results.

#include "common/support/error.hpp"
#include "gate/baselines/approval.hpp"
#include "gate/baselines/baseline_store.hpp"
#include "gate/judge.hpp"
#include "report/documents.hpp"
#include "report/result_json.hpp"
#include "report/totals.hpp"

using namespace vramledger;

namespace {

std::vector<case_result> read_either(std::string_view text) {
  if (text.find("\"cases\"") != std::string_view::npos) return parse_results(text, "result.json");
  const baseline stored = parse_baseline(text, "baseline.json");
  return {{{.asked = {.counted = 1}, .figures = stored.figures}, {.judged_by = stored}}};
}

}  // namespace

extern "C" int fuzz_stored(const char* bytes, std::size_t size) {
  std::vector<case_result> results;
  try {
    results = read_either({bytes, size});
  } catch (const input_error&) {
    return 0;
  }
  mark_incomplete_jobs_unknown(results);
  for (const auto render : {render_html, render_junit, render_markdown}) render(results, {});
  for (const case_result& result : results) {
    const stored_baselines stored{result.judged.judged_by, result.judged.judged_by};
    approve(result.run, stored, {.accept_all_debt = true});
    judge(result.run, stored, {.strict = true});
  }
  return 0;
}
