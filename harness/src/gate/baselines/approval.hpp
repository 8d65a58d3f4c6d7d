#pragma once

#include <string>
#include <vector>

#include "gate/baselines/debt.hpp"

// Decides what `update` stores for a run.

namespace vramledger {

// The baselines that `update` would write for a run, or why it writes none.
struct approval {
  std::vector<std::string> refusals;
  std::vector<finding> unaccepted;
  std::vector<std::string> flags_needed;  // the flags that would accept those findings
  std::vector<std::string> kept;          // what is kept from the old baseline, in words
  std::optional<baseline> portable;
  std::optional<baseline> profile;

  [[nodiscard]] bool refused() const { return !refusals.empty() || !unaccepted.empty(); }
};

approval approve(const measured_run& measured, const stored_baselines& stored,
                 const approval_options& options);

// The flags that `update` needs to store the run. They accept only debt that a report of `shown`
// names, so that none is accepted unseen. None if no flag would make it accept the run.
std::optional<std::vector<std::string>> flags_to_approve(const measured_run& run,
                                                         const stored_baselines& stored,
                                                         const std::vector<finding>& shown);

// All of a run's figures, as one baseline with no debt.
baseline baseline_of(const measured_run& run);

}  // namespace vramledger
