#pragma once

#include "predict/formulas/polynomial.hpp"

namespace vramledger {

// The polynomial that gives every sample exactly. It is fitted with one sample held out, and must
// then match that one too.
std::optional<polynomial> fit_polynomial(const series& seen);

// How many different powers of the variable the polynomial has: 2 for n * n + 1, and 0 without n.
std::size_t powers_of(const polynomial& found, std::size_t variable);

}  // namespace vramledger
