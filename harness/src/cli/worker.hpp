#pragma once

#include "cli/options.hpp"
#include "common/data/case_spec.hpp"

namespace vramledger {

struct worker_outcome {
  std::optional<measured_run> result;  // none if there is no GPU
  std::string why_no_gpu;
  bool interrupted = false;
  bool is_broken = false;  // the driver is installed but fails
};

// Runs a script on a GPU in a fresh process, because the driver keeps the memory of kernel stacks
// and streams until the process ends. The caller never starts the driver, which would double the
// time of a small case.
worker_outcome run_in_worker(const case_spec& spec, const options::device& device, bool verbose);

}  // namespace vramledger
