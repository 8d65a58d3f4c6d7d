#pragma once

#include "common/data/case_spec.hpp"

namespace vramledger {

// A script's trace on the model. Each site is an array, whose name is its label. A fault of the
// script throws input_error.
block_trace trace_of_script(const case_spec& spec);

}  // namespace vramledger
