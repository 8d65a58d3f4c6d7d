#pragma once

#include "measure/explain/run_sites.hpp"

// Says when things happened: the peak, and the phases of the chart.

namespace vramledger {

// "in the backward pass of step 3".
std::string moment_of_peak(const explained_ledger& source, const run_sites& sites);

// Adds the chart's columns to `result`, and returns the slice that each one shows.
std::vector<std::uint32_t> add_columns(const explained_ledger& source, const run_sites& sites,
                                       explanation& result);

}  // namespace vramledger
