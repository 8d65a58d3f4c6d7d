#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/measured_run.hpp"
#include "gate/baseline.hpp"

namespace vramledger {

// Of two verdicts, the later one stands for both.
enum class verdict : std::uint8_t { skip, pass, unknown, fail };

constexpr auto names_of(verdict) {
  return spellings("skip", "pass", "unknown", "fail");
}

// What the gate makes of a measured run.
struct judgement {
  verdict outcome = verdict::unknown;
  std::optional<skip_reason> skipped;
  std::vector<finding> findings;
  std::vector<std::string> problems;  // why it could not be judged, besides the run's faults
  std::vector<std::string> notes;     // the run's own, and then the gate's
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
// The other way, for a run that is read from a result file.
std::vector<broken_assertion> broken_assertions_in(const std::vector<finding>& findings);
std::optional<staleness> staleness_in(const std::vector<finding>& findings);

verdict overall_verdict(std::span<const case_result> results);
int exit_code_of(verdict outcome);
std::string_view explain(skip_reason reason);

}  // namespace vramledger
