#pragma once

#include "gate/checks/policy.hpp"
#include "gate/judgement.hpp"

// The gate's entry point: compares a measured run with its baseline, and gives the verdict.

namespace vramledger {

// For a planted defect, `stored` holds the baselines of the case that it is judged against.
judgement judge(const measured_run& run, const stored_baselines& stored, const policy& rules);

// What the run failed to measure, each with its remedy. This does not depend on a baseline.
std::vector<std::string> unmeasured_in(const measured_run& run, const measurement& now);

}  // namespace vramledger
