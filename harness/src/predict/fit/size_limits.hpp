#pragma once

#include "common/data/case_spec.hpp"

namespace vramledger {

// The case's sizing, with what fits and how its peak rises with its params. None for a case that
// has no sizing. Throws input_error if its "fits" has no answer.
std::optional<sizing> measure_sizing(const case_spec& spec);

// A script's figures on the default model, with its sizing.
measured_run predicted_run_of(const case_spec& spec);

}  // namespace vramledger
