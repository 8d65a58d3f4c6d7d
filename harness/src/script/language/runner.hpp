#pragma once

#include <functional>

#include "common/base/limits.hpp"
#include "common/data/case_spec.hpp"
#include "common/data/event.hpp"
#include "ledger/catalog/range_tree.hpp"
#include "script/devices/device.hpp"

// Runs a script.

namespace vramledger {

struct script_options {
  bool markers = false;  // NVTX ranges
  std::function<void(const std::string&)> log;
  std::function<void(std::int64_t step, std::int64_t steps)> progress;
  std::int64_t most_operations = limits::operations;
  std::int64_t approximate_size_factor =
      1;                 // multiplies the approximate sizes, to see how much they matter
  bool explains = true;  // a run that no report shows is quicker without
};

struct script_run {
  measured_run result;  // measured, not yet judged
  bool used_managed = false;
  std::int64_t operations = 0;
};

// Where a script's events go. Assertions read the gauges' present levels through `level_of`.
struct script_output {
  event_sink& sink;
  range_tree& ranges;
  std::function<std::optional<std::int64_t>(gauge)> level_of;
};

// Runs a script on a device, and sends its events to the sink. The result has no figures yet, since
// the sink computes those. An error in the script throws input_error, and an error of the device
// becomes a fault in the result.
script_run execute_script(const case_spec& spec, device& gpu, const script_output& output,
                          const script_options& options);

}  // namespace vramledger
