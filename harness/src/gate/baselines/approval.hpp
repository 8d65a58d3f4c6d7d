#pragma once

#include <string>
#include <vector>

#include "gate/baselines/debt.hpp"

namespace vramledger {

// The baselines that `update` would write for a run, or why it writes none.
struct approval {
  std::vector<std::string> refusals;
  std::vector<finding> unaccepted;
  std::vector<std::string> flags_needed;  // accept the unaccepted findings
  std::vector<std::string> kept;          // from the old baseline
  std::optional<baseline> portable;
  std::optional<baseline> profile;

  [[nodiscard]] bool refused() const { return !refusals.empty() || !unaccepted.empty(); }
};

approval approve(const measured_run& measured, const stored_baselines& stored,
                 const approval_options& options);

// They accept no debt but what a report of `shown` names; `update` itself shows any other. None if
// it would refuse the run whatever is given.
std::optional<std::vector<std::string>> flags_to_approve(const measured_run& run,
                                                         const stored_baselines& stored,
                                                         const std::vector<finding>& shown);

// All of a result's figures, as one baseline with no debt.
baseline baseline_of(const measured_run& run);

}  // namespace vramledger
