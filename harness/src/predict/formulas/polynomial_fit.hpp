#pragma once

#include "predict/formulas/polynomial.hpp"

namespace vramledger {

// The polynomial that gives every sample exactly. It is worked out with one sample kept out, which
// it must then match too.
std::optional<polynomial> fit_polynomial(const series& seen);

// In how many different powers the polynomial has the variable, if it has it at all.
std::size_t powers_of(const polynomial& found, std::size_t variable);

}  // namespace vramledger
