#pragma once

#include "predict/recording/run_set.hpp"

namespace vramledger {

// The share by which a pool will hold more than its live blocks when they fill a card, found by
// replaying the blocks in a model of a pool. 0 if the runs have no pool.
double pool_allowance_for(const run_set& all);

}  // namespace vramledger
