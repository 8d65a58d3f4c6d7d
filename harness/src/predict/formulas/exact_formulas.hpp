#pragma once

#include "predict/formulas/series.hpp"

// Finds formulas that give every sample to the byte.

namespace vramledger {

// The simplest come first. Each has fewer coefficients than there are samples, so at least one
// sample checks it. If a plain polynomial fits, that is the only result.
std::vector<std::string> exact_formulas_for(const series& seen);

// Only that plain polynomial, which is quickly found.
std::optional<std::string> plain_formula_for(const series& seen);

}  // namespace vramledger
