#pragma once

#include "common/data/block_trace.hpp"
#include "ledger/file/process_tables.hpp"
#include "measure/summary/summary.hpp"

namespace vramledger {

// One device's part of a process's trace, with its steps and its lines. `options` are those with
// which the process has been summarized.
block_trace read_trace(const process_tables& tables, device_id device,
                       const summary_options& options);

}  // namespace vramledger
