#pragma once

#include "predict/recording/run_set.hpp"

namespace vramledger {

// Throws value_error if two runs make the same arrays in different orders.
void require_one_order(const run_set& all);

}  // namespace vramledger
