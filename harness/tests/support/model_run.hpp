#pragma once

#include "gate/baselines/approval.hpp"
#include "gate/judge.hpp"
#include "measure/script_run.hpp"
#include "script/devices/model_device.hpp"
#include "script/language/case_file.hpp"
#include "support/sandbox.hpp"

// Runs and judges case files in this process, on the model.

namespace vramledger::test {

inline measured_run measured(const std::string& text, const param_values& variant = {}) {
  model_device model(load_model_profile(default_model), model_device::capacity::enforced);
  return run_script(case_file({"case.json", text}).instantiate(variant), model, {}).result;
}

inline stored_baselines approved(const measured_run& run) {
  const approval outcome = approve(run, {}, {.accept_all_debt = true});
  EXPECT_FALSE(outcome.refused());
  return {outcome.portable, outcome.profile};
}

inline judgement judged(const measured_run& run, const stored_baselines& stored = {},
                        bool strict = false) {
  return judge(run, stored, policy_for(run, strict));
}

// "check gauge range" of each finding.
inline std::vector<std::string> raised_in(const judgement& result) {
  std::vector<std::string> all;
  all.reserve(result.findings.size());
  for (const finding& each : result.findings) {
    all.push_back(std::string(name_of(each.raised)) + " " +
                  std::string(each.measure ? name_of(*each.measure) : "-") + " " + each.range);
  }
  return all;
}

// The message of the input_error that reading and running the text throws.
inline std::string complaint_about(const std::string& text) {
  try {
    const case_file file({"case.json", text});
    for (const param_values& variant : file.variants({})) measured(text, variant);
  } catch (const input_error& error) {
    return error.what();
  }
  return "no complaint";
}

// A different name for each number, with no digit in it.
inline std::string lettered(int number) {
  std::string name = std::to_string(number);
  for (char& digit : name) digit = static_cast<char>(digit - '0' + 'a');
  return name;
}

inline std::string repeated(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

}  // namespace vramledger::test
