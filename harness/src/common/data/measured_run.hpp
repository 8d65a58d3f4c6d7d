#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "common/data/block_trace.hpp"
#include "common/data/device_identity.hpp"
#include "common/data/invocation.hpp"
#include "common/data/rules.hpp"
#include "common/data/sizing.hpp"

namespace vramledger {

enum class skip_reason : std::uint8_t { managed_memory, no_gpu, measured_ungated };

constexpr auto names_of(skip_reason) {
  return spellings("managed_memory", "no_gpu", "measured_ungated");
}

// The processes that made up a run of a program.
struct process_set {
  std::int64_t ranks = 0;
  std::vector<std::string> names;  // of this rank's entries, when there are several
  bool operator==(const process_set&) const = default;
};

// A script's assertion, or a kernel's result, that was wrong.
struct broken_assertion {
  std::string range;
  std::string message;
  std::string array;
  std::string statement;  // its place in the case file
  std::string moment;     // that place, with the step at which it first broke
};

// A known allocator that holds memory and reports no blocks.
struct blind_pool {
  std::string name;
  double share = 0;  // of the device memory that the program took, at its peak
  bool is_accepted = false;
};

// What the processes of one run held together on one card, each at its peak and with its context.
struct card_total {
  double at_once = 0;      // of those that had a context at the same time
  double at_worst = 0;     // of those that were alive at the same time
  std::int64_t users = 0;  // in `at_once`
};

// What was measured of one case, or for a program of one process on one GPU. The gate only reads
// it.
struct measured_run {
  std::string name;       // of the entry, and of its baseline
  std::string case_name;  // shared by all entries of a program
  std::string file;
  std::string description;
  bool is_program = false;
  bool is_recorded = false;  // a script that stands for a program
  bool is_scope = false;     // a part of a program, which that has chosen to assert on
  bool runs_python = false;
  std::optional<invocation> given;  // of a whole program
  std::optional<std::int64_t> rank;
  process_set processes;
  std::vector<std::string> shorter_names;  // that it would have with fewer processes or GPUs
  std::string death;                       // completes "the process ..." if it did not end well
  std::optional<card_total> card;          // in the first of several entries on one card
  std::int64_t least_ranks = 0;  // what is known of the job's size where its launcher does not say
  std::string job;               // the same for all ranks of one run, and empty if not known
  device_identity device;
  rules asked;
  measurement figures;
  // Where the run's step is not its baseline's: the same figures by that loop, if it ran.
  std::shared_ptr<const measurement> by_stored_step;
  bool is_of_several_runs = false;
  gauge_figures spread;
  range_spreads range_spread;
  std::vector<blind_pool> blind_pools;
  std::optional<sizing> sizes;
  std::shared_ptr<const block_trace> trace;  // only of a program that is traced

  std::optional<skip_reason> skipped;
  std::vector<std::string> faults;  // what went unmeasured, each with its remedy
  bool cut_short = false;           // the figures are of part of a run
  std::vector<std::string> notes;
  std::vector<broken_assertion> broken_assertions;
  std::optional<staleness> stale;

  // Programs leave blocks at their end, and their estimates are never exact.
  [[nodiscard]] bool is_of_real_code() const { return is_program || is_recorded; }
};

inline bool is_approximate(const measured_run& run) {
  return run.sizes && !run.sizes->why_approximate.empty();
}

// Each fault is said once.
inline void add_fault(measured_run& run, std::string fault) {
  if (std::ranges::find(run.faults, fault) == run.faults.end())
    run.faults.push_back(std::move(fault));
}

// Marks the figures as those of part of a run.
inline void cut_short(measured_run& run, std::string fault) {
  run.cut_short = true;
  add_fault(run, std::move(fault));
}

}  // namespace vramledger
