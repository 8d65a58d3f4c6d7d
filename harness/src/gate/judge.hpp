#pragma once

#include "gate/result.hpp"

namespace vramledger {

inline constexpr std::string_view uncounted_note = "drift is not checked: nothing is counted";

// Gives a measured result its findings and verdict. For a planted defect, `stored` is of the case
// that it is judged against.
void judge(case_result& result, const stored_baselines& stored, bool strict);

// What the run itself left unmeasured, whatever baseline there is.
std::vector<std::string> gaps_in(const case_result& result);

// How the run's workload differs from a baseline's; empty if it doesn't.
std::string workload_changes(const baseline& before, const case_result& result);

}  // namespace vramledger
