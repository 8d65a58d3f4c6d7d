#pragma once

#include <functional>
#include <set>

#include "common/data/case_spec.hpp"
#include "common/support/process.hpp"
#include "ledger/file/process_tables.hpp"
#include "ledger/frames/frame_reader.hpp"

// Turns the ledger files of a program's run into the entries of its result.

namespace vramledger {

// Returns the figures of an entry's baseline, if it has one. Only the entry's name and device are
// set at that point.
using baseline_lookup = std::function<std::optional<measurement>(const measured_run& entry)>;

struct watched_run {
  std::vector<process_tables*> processes;
  ending end;
  std::vector<std::string> faults;   // those that the launcher found itself
  std::set<std::int64_t> dismissed;  // the pids of the processes that were stopped on purpose
  // The job's identity, if the launcher runs inside one and so sees only its own rank.
  std::optional<std::string> own_job;
  std::set<std::int64_t> ranks_without_gpu;  // ranks that are expected to use none
};

// Whether the process has created a context.
inline bool used_a_gpu(const process_facts& facts) {
  return facts.started_driver != 0 && !facts.cards[0].name.view().empty();
}

// Returns an entry for each process and GPU, and for each rank without a GPU. If nothing was
// measured, returns a single entry that says why.
std::vector<measured_run> collect_results(const case_spec& spec, const watched_run& run,
                                          const baseline_lookup& baseline_of, frame_reader& frames);

}  // namespace vramledger
