#pragma once

#include "common/data/block_trace.hpp"
#include "ledger/file/process_tables.hpp"
#include "measure/summary/summary.hpp"

namespace vramledger {

// One device's part of a process's trace, with its steps and its source lines. Pass the `options`
// that the process was summarized with.
block_trace read_trace(const process_tables& tables, device_id device,
                       const summary_options& options);

}  // namespace vramledger
