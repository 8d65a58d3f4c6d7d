#pragma once

#include <span>

#include "predict/formulas/polynomial.hpp"

namespace vramledger {

// The coefficients with which the terms come closest to the samples. None if the samples cannot
// tell two of the terms apart.
std::optional<std::vector<long double>> least_squares(std::span<const monomial> terms,
                                                      std::span<const sample> samples);

}  // namespace vramledger
