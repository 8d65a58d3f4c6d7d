#pragma once

#include "common/data/case_spec.hpp"

// Predicts a case's sizing: what fits a card, and how the peak rises with each param.

namespace vramledger {

// None for a case that has no sizing. Throws input_error if its "fits" has no answer.
std::optional<sizing> measure_sizing(const case_spec& spec);

// A script's figures on the default model, with its sizing.
measured_run predicted_run_of(const case_spec& spec);

}  // namespace vramledger
