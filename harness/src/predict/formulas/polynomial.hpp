#pragma once

#include <array>
#include <map>

#include "predict/formulas/series.hpp"

// Polynomials with whole coefficients, and their text.

namespace vramledger {

// Three params, a loop's variable, and one that is derived from those.
inline constexpr std::size_t most_variables = 5;
inline constexpr int highest_power = 4;

// The power of each variable in one term.
using monomial = std::array<std::uint8_t, most_variables>;

int degree_of(const monomial& powers);
long double value_of(const monomial& powers, const point& at);
// All monomials whose powers are at most those of `highest`, the lowest degree first.
std::vector<monomial> monomials_up_to(const monomial& highest, int most_degree);

// The sum of the terms, over the divisor.
struct polynomial {
  std::map<monomial, std::int64_t> terms;  // none is 0
  std::int64_t divisor = 1;
};

// As a person would write it: "8 * (n + 4) * (n + 5)". A variable may be a quotient, "n / 2".
std::string text_of(polynomial whole, const std::vector<std::string>& variables);

}  // namespace vramledger
