#pragma once

#include <functional>

#include "common/base/limits.hpp"
#include "common/data/case_spec.hpp"
#include "common/data/event.hpp"
#include "ledger/catalog/range_tree.hpp"
#include "script/devices/device.hpp"

namespace vramledger {

struct run_options {
  bool markers = false;  // NVTX ranges
  std::function<void(const std::string&)> log;
  std::function<void(std::int64_t step, std::int64_t steps)> progress;
  std::int64_t most_operations = limits::operations;
  std::int64_t times_approximate_sizes = 1;  // to see how much rests on them
};

struct script_run {
  measured_run result;  // measured, not yet judged
  bool used_managed = false;
  std::int64_t operations = 0;
};

// Where a script's events go, and what its assertions may ask of them.
struct script_outlet {
  event_sink& sink;
  range_tree& ranges;
  std::function<std::optional<std::int64_t>(gauge)> level_of;
};

// Runs a script on a device, as a source of events. The result lacks the figures, which are the
// sink's. A fault of the script throws input_error; a fault of the device ends up in the result.
script_run play_script(const case_spec& spec, device& gpu, const script_outlet& outlet,
                       const run_options& options);

}  // namespace vramledger
