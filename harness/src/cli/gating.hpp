#pragma once

#include "cli/console.hpp"
#include "common/data/case_spec.hpp"

// The two things that can be done with cases, whether they come from files or from exec's flags.
// Both return the exit code.

namespace vramledger {

int judge_cases(std::vector<case_spec> cases, const options& given, const console& out);
int update_cases(std::vector<case_spec> cases, const options& given, const console& out);

}  // namespace vramledger
