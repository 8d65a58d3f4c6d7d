#pragma once

#include "gate/checks/policy.hpp"
#include "gate/judgement.hpp"

namespace vramledger {

// For a planted defect, `stored` is of the case that it is judged against.
judgement judge(const measured_run& run, const stored_baselines& stored, const policy& rules);

// What the run itself left unmeasured, whatever baseline there is.
std::vector<std::string> unmeasured_in(const measured_run& run, const measurement& now);

}  // namespace vramledger
