#pragma once

#include "predict/formulas/series.hpp"

namespace vramledger {

// The formulas that give every sample exactly, the simplest first. Each has fewer numbers of its
// own than there are samples, so at least one sample is a check of it. If a plain polynomial does
// it, that is the only one.
std::vector<std::string> exact_formulas_for(const series& seen);

// Only that plain polynomial, which is quickly found.
std::optional<std::string> plain_formula_for(const series& seen);

}  // namespace vramledger
