#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/data/measured_run.hpp"
#include "gate/baselines/baseline.hpp"
#include "gate/checks/allowance.hpp"

// The gate's result for one run: the verdict, and all that a report says about it.

namespace vramledger {

// Ordered by severity: several verdicts combine to the last one in this list.
enum class verdict : std::uint8_t { skip, pass, unknown, fail };

constexpr auto names_of(verdict) {
  return spellings("skip", "pass", "unknown", "fail");
}

// An allowance, with the figure that it is for.
struct stated_allowance {
  allowance given;
  gauge measure = gauge::allocated;
  std::string figure_name;
  std::string range;
  double used = 0;
};

// The smallest rise of the peak that would have failed.
struct margin {
  double peak = 0;
  double anywhere = 0;  // for a new array, or an owner whose size does not vary
  double at_varying_owners = 0;
};

struct judgement {
  verdict outcome = verdict::unknown;
  std::optional<skip_reason> skipped;
  std::vector<finding> findings;
  std::vector<std::string> problems;  // why it could not be judged, besides the run's faults
  std::vector<std::string> notes;     // the run's own, and then the gate's
  std::vector<stated_allowance> allowances;
  std::optional<margin> to_fail;
  std::optional<baseline> judged_by;
  baseline_hashes hashes;
  std::string baselines_folder;  // as given on the command line; empty for the default
  bool profile_needs_update = false;
  bool lacks_baseline = false;  // that is one of the problems; not stored in files
  // The flags that `update` needs to store this run. None if no flag would make it accept the run.
  std::optional<std::vector<std::string>> update_flags;
};

// One entry of a report or a result file.
struct case_result {
  measured_run run;
  judgement judged;
};

// The part of a judgement that needs no comparison: the run's skip reason, its notes, its broken
// assertions, and whether its recording is stale.
judgement before_checks(const measured_run& run);

std::string_view explain(skip_reason reason);

}  // namespace vramledger
