#pragma once

#include <vector>

#include "common/data/allocator_sizes.hpp"
#include "measure/collect.hpp"

namespace vramledger {

struct watch_outcome {
  std::vector<measured_run> results;  // measured, not yet judged
  ending end;
  std::string doubt;  // a warning that something may have gone unmeasured; usually empty
};

struct watched_devices {
  std::string visible;  // becomes the program's CUDA_VISIBLE_DEVICES, unless empty
  allocator_sizes sizes;
  std::set<std::int64_t> ranks_without_gpu;  // ranks that are expected to use none
};

// Runs a case's program with the watcher injected.
watch_outcome watch_program(const case_spec& spec, const watched_devices& devices,
                            const baseline_lookup& baseline_of);

}  // namespace vramledger
