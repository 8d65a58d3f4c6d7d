#pragma once

#include <span>
#include <string>
#include <vector>

#include "gate/baseline.hpp"

namespace vramledger {

// Of two verdicts, the later one stands for both.
enum class verdict : std::uint8_t { skip, pass, unknown, fail };

constexpr auto names_of(verdict) {
  return spellings("skip", "pass", "unknown", "fail");
}

enum class skip_reason : std::uint8_t { managed_memory, no_gpu, measured_ungated };

constexpr auto names_of(skip_reason) {
  return spellings("managed_memory", "no_gpu", "measured_ungated");
}

struct device_identity {
  std::string profile;
  std::string name;
  std::string uuid;
  bool predicted = false;
  figure capacity;
  software environment;
};

// One case, or for a program one process on one GPU.
struct case_result {
  std::string name;       // of the entry, and of its baseline
  std::string case_name;  // shared by all entries of a program
  std::string file;
  std::string description;
  bool is_program = false;
  std::optional<std::int64_t> rank;
  process_set processes;
  device_identity device;
  rules asked;
  measurement figures;
  gauge_figures spread;

  // From whatever measured it.
  std::optional<skip_reason> skipped;
  std::vector<std::string> faults;  // what went unmeasured, each with its remedy
  bool cut_short = false;           // the figures are of part of a run
  std::vector<std::string> notes;
  std::vector<finding> findings;

  // From the gate, which also adds notes and findings.
  verdict outcome = verdict::unknown;
  std::vector<std::string> problems;  // why it could not be judged, besides the faults
  std::optional<baseline> judged_by;
  baseline_hashes hashes;
  bool profile_needs_update = false;
  // The flags with which `update` would store this run; none if it would refuse whatever is given.
  std::optional<std::vector<std::string>> update_flags;
};

// Marks the figures as those of part of a run, and says why once.
void cut_short(case_result& result, std::string fault);

verdict overall_verdict(std::span<const case_result> results);
int exit_code_of(verdict outcome);
std::string_view explain(skip_reason reason);

// "NVIDIA H100 80GB HBM3" gives "h100-80gb-hbm3".
std::string profile_of_card(std::string_view card);

}  // namespace vramledger
