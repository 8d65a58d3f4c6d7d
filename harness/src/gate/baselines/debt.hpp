#pragma once

#include <set>
#include <string>
#include <vector>

#include "common/data/measured_run.hpp"
#include "gate/baselines/baseline.hpp"

// Debt is a breach of the limits that hold without a baseline, such as a leak, which the user has
// accepted. This decides which debt an update stores.

namespace vramledger {

struct approval_options {
  bool accept_all_debt = false;
  std::vector<std::string> accepted_debt;  // CHECK:RANGE, or CHECK for every range
  std::string reason;
  bool only_measured = false;
  std::set<std::int64_t> ranks_without_gpu;
};

// A run's breaches, divided into debt and those that are not accepted.
struct debt_review {
  std::vector<debt_entry> debt;
  std::vector<finding> unaccepted;
  bool has_new_debt = false;
  tolerated_rises tolerated;
};

// A breach that is no worse than in the baseline stays debt. Any other needs to be accepted.
debt_review review_debt(const measured_run& run, const joined_baseline* against,
                        const approval_options& options);

debt_entry debt_for(const finding& breach, const std::string& reason);

// What follows "--accept-debt=" to accept a finding.
std::string selector_of(const finding& breach);

}  // namespace vramledger
