#pragma once

#include <functional>

#include "predict/recording/script_draft.hpp"

// The work of `record`: runs a program at several sizes, and fits a script to its traces.

namespace vramledger {

struct recording {
  script_draft script;
  recording_facts facts;
  std::optional<std::int64_t> overhead;  // the driver's own memory, if it gives a figure
  double pool_allowance = 0;
  std::string device;
  std::vector<std::string> notes;
};

// Runs the program at a size. `planned` counts all the runs that are known to be needed so far.
using program_runner =
    std::function<measured_run(const param_values& size, std::size_t done, std::size_t planned)>;

// Runs a program at sizes of its choice, and drafts a script that gives each of those runs. Throws
// value_error if the runs allow none.
recording record_program(const recipe& made_by, const program_runner& run_at);

}  // namespace vramledger
