#pragma once

#include <functional>
#include <set>

#include "common/data/case_spec.hpp"
#include "common/support/process.hpp"
#include "ledger/file/process_tables.hpp"

namespace vramledger {

// The figures of an entry's baseline, if it has one. The entry has its name and device, and no
// more.
using earlier_figures = std::function<std::optional<measurement>(const measured_run& entry)>;

struct watched_run {
  std::vector<const process_tables*> processes;
  ending end;
  std::vector<std::string> faults;  // of the launcher's own
  std::set<std::string> dismissed;  // "dismissed-PID", for each worker that its parent ended
  // The job's identity, if the launcher runs inside one and so sees only its own rank.
  std::optional<std::string> own_job;
  std::set<std::int64_t> ranks_without_gpu;  // as is meant, so that they are not missed
};

// One unjudged entry for each process and GPU and for each rank without one, or a single one that
// says why there are none.
std::vector<measured_run> collect_results(const case_spec& spec, const watched_run& run,
                                          const earlier_figures& earlier);

}  // namespace vramledger
