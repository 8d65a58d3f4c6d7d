#pragma once

#include <filesystem>

#include "base/posix.hpp"
#include "data/case_spec.hpp"
#include "support/process.hpp"
#include "watch/record.hpp"

namespace vramledger {

// Null if the file is not a whole record.
mapped<process_record> open_record(const std::filesystem::path& file);
bool is_sound(const process_record& record);

struct watched_run {
  std::vector<const process_record*> records;
  ending end;
  std::vector<std::string> faults;  // of the launcher's own
  bool is_one_rank = false;         // the launcher runs inside the job, and sees only its own rank
};

// One unjudged entry for each process and GPU, or a single one that says why there are none.
std::vector<measured_run> collect_results(const case_spec& spec, const watched_run& run);

}  // namespace vramledger
