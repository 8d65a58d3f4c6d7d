#pragma once

#include <string>
#include <vector>

#include "gate/result.hpp"

namespace vramledger {

struct approval_options {
  bool accept_all_debt = false;
  std::vector<std::string> accepted_debt;  // CHECK:RANGE, or CHECK for every range
  std::string reason;
  bool only_measured = false;
};

// The baselines that `update` would write for a result, or why it writes none.
struct approval {
  std::vector<std::string> refusals;
  std::vector<finding> unaccepted;
  std::vector<std::string> flags_needed;  // accept the unaccepted findings
  std::optional<baseline> portable;
  std::optional<baseline> profile;

  [[nodiscard]] bool refused() const { return !refusals.empty() || !unaccepted.empty(); }
};

approval approve(const case_result& result, const stored_baselines& stored,
                 const approval_options& options);

std::optional<std::vector<std::string>> flags_to_approve(const case_result& result,
                                                         const stored_baselines& stored);

// All of a result's figures, as one baseline with no debt.
baseline baseline_of(const case_result& result);

}  // namespace vramledger
