#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The samples to which formulas are fitted. A formula is the text of an expression, as a case file
// holds it.

namespace vramledger {

using point = std::vector<std::int64_t>;  // a value for each variable

struct sample {
  point at;
  std::int64_t value = 0;
  auto operator<=>(const sample&) const = default;
};

// The values that one size or count had in the runs. No two samples are at the same point.
struct series {
  std::vector<std::string> variables;
  std::vector<sample> samples;
  auto operator<=>(const series&) const = default;

  [[nodiscard]] std::size_t distinct_values_of(std::size_t variable) const;
  [[nodiscard]] std::int64_t least() const;
  [[nodiscard]] std::int64_t most() const;
  // With each variable at its least, or at its most. No sample need be there.
  [[nodiscard]] point lowest_point() const;
  [[nodiscard]] point highest_point() const;
  // The largest number that divides the difference of any two values; 0 if all are equal.
  [[nodiscard]] std::int64_t common_unit() const;
  // How many bits the values hold, in that unit. A formula that takes more bits to write down could
  // fit by chance.
  [[nodiscard]] double information() const;
};

// None if the formula overflows, divides by zero, or uses a name that is not among `variables`.
std::optional<std::int64_t> evaluate(const std::string& formula,
                                     const std::vector<std::string>& variables, const point& at);
bool matches(const std::string& formula, const series& seen);
bool mentions(const std::string& formula, const std::string& variable);

// "n + 4", "n - 1" or "n".
std::string plus(const std::string& formula, std::int64_t constant);

}  // namespace vramledger
