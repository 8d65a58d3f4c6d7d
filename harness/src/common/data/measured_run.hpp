#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "common/data/blind_reason.hpp"
#include "common/data/block_trace.hpp"
#include "common/data/device_identity.hpp"
#include "common/data/explanation.hpp"
#include "common/data/invocation.hpp"
#include "common/data/rules.hpp"
#include "common/data/sizing.hpp"

// All that one run produces for the gate: its figures, its identity, and what went wrong.

namespace vramledger {

enum class skip_reason : std::uint8_t {
  managed_memory,
  no_gpu,
  measured_ungated,
  by_ctest,
  no_gpu_tests
};

constexpr auto names_of(skip_reason) {
  return spellings("managed_memory", "no_gpu", "measured_ungated", "by_ctest", "no_gpu_tests");
}

// The processes that made up a run of a program.
struct process_set {
  std::int64_t ranks = 0;  // the job's size; 0 outside a job, or if its launcher does not say
  std::vector<std::string> names;  // of this rank's entries, when there are several
  bool operator==(const process_set&) const = default;
};

// A failed assertion of a script, or a kernel's wrong result.
struct broken_assertion {
  std::string range;
  std::string message;
  std::string array;
  std::string statement;  // its place in the case file
  std::string moment;     // that place, and the step in which it first failed
};

// A known pool that holds memory but whose blocks are not tracked, so a leak inside it is hidden.
struct blind_pool {
  std::string name;
  double share = 0;          // its part of the program's device memory at the peak, from 0 to 1
  bool is_accepted = false;  // the user named it with --opaque-pool
  blind_reason why = blind_reason::not_known;
};

// The memory of several processes that share a card: the sum of their peaks and contexts.
struct card_total {
  double at_once = 0;      // over the processes that had a context at the same time
  double at_worst = 0;     // over the processes that were alive at the same time
  std::int64_t users = 0;  // the number of processes in `at_once`
};

// One entry of a result: a script's run, or one process of a program on one GPU. The gate never
// changes it.
struct measured_run {
  std::string name;       // of the entry, and of its baseline
  std::string case_name;  // shared by all entries of a program
  std::string file;       // the case file, if there is one
  std::string description;
  bool is_program = false;
  bool is_recorded = false;  // a script that `record` made from a program
  bool is_scope = false;     // the part of a program that an assertion covers
  bool is_profiled = false;  // by `profile`, which asks for no verdict
  bool is_server = false;    // its blocks lie in `startup_range` and `load_range`
  bool is_test = false;      // one of those that `vramledger ctest` has run
  bool runs_python = false;
  // A program's arguments and inputs; none for a script or a scope.
  std::optional<invocation> given;
  std::optional<std::int64_t> rank;
  process_set processes;
  std::vector<std::string> shorter_names;  // its names if there were fewer processes or GPUs
  std::string death;  // completes the sentence "the process ..."; empty if it ended well
  std::optional<card_total> card;  // set in the first of the entries that share a card
  std::int64_t least_ranks = 0;    // a lower bound of the job's size, if `processes.ranks` is 0
  std::string job;                 // identifies the job that this rank ran in; empty if unknown
  device_identity device;
  rules asked;  // the case's budget, tolerances and estimate
  measurement figures;
  std::optional<explanation> explained;  // none if no device was used
  // If the run chose another loop as its step than the baseline did: the figures by the baseline's
  // loop, provided that it ran.
  std::shared_ptr<const measurement> by_stored_step;
  bool merges_several_runs = false;  // `figures` are the highest of `update --runs`
  gauge_figures spread;              // the highest less the lowest of those runs
  range_spreads range_spread;
  std::vector<blind_pool> blind_pools;
  std::optional<sizing> sizes;
  std::shared_ptr<const block_trace> trace;  // only for a program that is being recorded

  std::optional<skip_reason> skipped;
  std::vector<std::string> faults;  // what went unmeasured, each with its remedy
  bool cut_short = false;           // the figures are of part of a run
  std::vector<std::string> notes;
  std::vector<broken_assertion> broken_assertions;
  std::optional<staleness> stale;  // how a recorded case differs from its program

  // Real programs leave blocks at exit and have inexact estimates, so some checks are looser.
  [[nodiscard]] bool is_of_real_code() const { return is_program || is_recorded; }
};

inline bool is_approximate(const measured_run& run) {
  return run.sizes && !run.sizes->why_approximate.empty();
}

// Adds a fault unless the run has it already.
inline void add_fault(measured_run& run, std::string fault) {
  if (std::ranges::find(run.faults, fault) == run.faults.end())
    run.faults.push_back(std::move(fault));
}

// Adds a fault, and marks the figures as covering only part of the run.
inline void cut_short(measured_run& run, std::string fault) {
  run.cut_short = true;
  add_fault(run, std::move(fault));
}

}  // namespace vramledger
