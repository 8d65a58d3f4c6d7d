#pragma once

#include "cli/options.hpp"
#include "common/data/case_spec.hpp"

namespace vramledger {

struct worker_outcome {
  std::optional<measured_run> result;  // none if there is no GPU
  std::string why_no_gpu;
  bool interrupted = false;
  bool is_broken = false;  // the driver
};

// Runs a script on a GPU in a fresh process, because stacks and streams outlive their owners. The
// caller never starts the driver, which would double the time of a small case.
worker_outcome run_in_worker(const case_spec& spec, const options& given);

}  // namespace vramledger
