#pragma once

#include <functional>

#include "base/limits.hpp"
#include "data/case_spec.hpp"
#include "device/device.hpp"

namespace vramledger {

struct run_options {
  bool markers = false;  // NVTX ranges
  std::function<void(const std::string&)> log;
  std::function<void(std::int64_t step, std::int64_t steps)> progress;
  std::int64_t most_operations = limits::operations;
};

struct script_run {
  measured_run result;  // measured, not yet judged
  bool used_managed = false;
  std::int64_t operations = 0;
};

// A fault of the script throws input_error; a fault of the device ends up in the result.
script_run run_script(const case_spec& spec, device& gpu, const run_options& options);

}  // namespace vramledger
