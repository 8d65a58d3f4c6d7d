#include "gate/judge.hpp"
#include "measure/script_run.hpp"
#include "report/result_json.hpp"
#include "script/devices/model_device.hpp"
#include "script/language/case_file.hpp"

using namespace vramledger;

extern "C" int fuzz_case(const char* bytes, std::size_t size) {
  static const model_profile card = load_model_profile(default_model);
  case_result result;
  try {
    const case_file file({"case.json", {bytes, size}});
    const case_spec spec = file.instantiate(file.variants({}).back());
    if (spec.watched) return 0;
    model_device model(card, model_device::capacity::unlimited);
    result.run = run_script(spec, model, {.most_operations = 3000}).result;
  } catch (const input_error&) {
    return 0;
  }
  result.judged = judge(result.run, {}, policy_for(result.run));
  parse_results(results_to_json({&result, 1}), "result.json");  // what we write, we must read
  return 0;
}
