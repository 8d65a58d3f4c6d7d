#pragma once

#include "cli/console.hpp"
#include "cli/options.hpp"
#include "cli/orphans.hpp"
#include "common/data/case_spec.hpp"
#include "gate/checks/policy.hpp"

// Measures cases, and then judges them or stores their baselines.

namespace vramledger {

// The cases of one command, from case files or from exec's flags.
struct case_set {
  std::vector<case_spec> cases;
  update_command hint;
  bool runs_without_gpu = false;  // start a program even if we find no GPU
  orphan_note orphans;
  bool shows_sizes = false;  // even for a case that has a baseline
};

// These return the exit code.
int judge_cases(case_set chosen, const options::measuring& given, const console& out);
// With `prune_all_but`, it also deletes the baselines that belong to none of those cases.
int update_cases(case_set chosen, const options::measuring& given, const options::storing& storing,
                 const console& out,
                 const std::optional<std::vector<case_spec>>& prune_all_but = {});

// The result names the baselines' folder if that is not the usual one, so that an update finds it.
case_result judge_entry(measured_run run, const stored_baselines& stored, const policy& rules,
                        const options::baselines& source);

}  // namespace vramledger
