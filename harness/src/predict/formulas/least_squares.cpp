#include "predict/formulas/least_squares.hpp"

#include <cmath>
#include <numeric>

namespace vramledger {
namespace {

using column = std::vector<long double>;

long double dot(const column& left, const column& right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0L);
}

}  // namespace

// By modified Gram-Schmidt. The normal equations would lose the last digits, which are the bytes.
std::optional<std::vector<long double>> least_squares(std::span<const monomial> terms,
                                                      std::span<const sample> samples) {
  constexpr long double smallest_independent_share = 1e-20L;
  const std::size_t count = terms.size();
  std::vector<column> columns(count + 1, column(samples.size()));  // the last has the values
  for (std::size_t row = 0; row < samples.size(); ++row) {
    for (std::size_t term = 0; term < count; ++term)
      columns[term][row] = value_of(terms[term], samples[row].at);
    columns[count][row] = samples[row].value;
  }
  column squares;
  squares.reserve(columns.size());
  for (const column& each : columns) squares.push_back(dot(each, each));

  std::vector<column> shares(count, column(count + 1));  // of each column in those after it
  for (std::size_t term = 0; term < count; ++term) {
    const long double own_square = dot(columns[term], columns[term]);
    if (own_square <= smallest_independent_share * squares[term]) return std::nullopt;
    for (std::size_t later = term + 1; later <= count; ++later) {
      shares[term][later] = dot(columns[term], columns[later]) / own_square;
      for (std::size_t row = 0; row < samples.size(); ++row)
        columns[later][row] -= shares[term][later] * columns[term][row];
    }
  }
  column coefficients(count);
  for (std::size_t term = count; term-- > 0;) {
    coefficients[term] = shares[term][count];
    for (std::size_t later = term + 1; later < count; ++later)
      coefficients[term] -= shares[term][later] * coefficients[later];
  }
  return coefficients;
}

}  // namespace vramledger
