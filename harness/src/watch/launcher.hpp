#pragma once

#include <vector>

#include "data/case_spec.hpp"

namespace vramledger {

struct watch_outcome {
  std::vector<measured_run> results;  // measured, not yet judged
  bool interrupted = false;
};

// Runs a case's program with the watcher injected. `visible_gpus`, unless empty, become its
// CUDA_VISIBLE_DEVICES.
watch_outcome watch_program(const case_spec& spec, const std::string& visible_gpus);

}  // namespace vramledger
