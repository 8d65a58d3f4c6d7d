#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/data/measured_run.hpp"
#include "gate/baselines/baseline.hpp"
#include "gate/checks/allowance.hpp"

namespace vramledger {

// Of two verdicts, the later one stands for both.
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

// The least rise of the peak that would have failed.
struct margin {
  double peak = 0;
  double anywhere = 0;  // by a new array, or at an owner that does not vary
  double at_varying_owners = 0;
};

// What the gate makes of a measured run.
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
  std::string baselines_folder;  // as the command had it; empty for the default
  bool profile_needs_update = false;
  // The flags with which `update` would store this run; none if it would refuse whatever is given.
  std::optional<std::vector<std::string>> update_flags;
};

// One entry of a report or a result file.
struct case_result {
  measured_run run;
  judgement judged;
};

// What a run says for itself before any check: its skip, its notes, its broken assertions, and
// whether it is stale.
judgement before_checks(const measured_run& run);

std::string_view explain(skip_reason reason);

}  // namespace vramledger
