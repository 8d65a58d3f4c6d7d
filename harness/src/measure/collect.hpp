#pragma once

#include "data/case_spec.hpp"
#include "record/process_record.hpp"
#include "support/process.hpp"

namespace vramledger {

struct watched_run {
  std::vector<const process_record*> records;
  ending end;
  std::vector<std::string> faults;  // of the launcher's own
  bool is_one_rank = false;         // the launcher runs inside the job, and sees only its own rank
};

// One unjudged entry for each process and GPU, or a single one that says why there are none.
std::vector<measured_run> collect_results(const case_spec& spec, const watched_run& run);

}  // namespace vramledger
