#include "predict/formulas/rounded_products.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/support/text.hpp"
#include "predict/formulas/polynomial.hpp"

namespace vramledger {
namespace {

// So many formulas are tried that some fit by chance. The samples must therefore hold this many
// more bits than it takes to write the formula down.
constexpr double bits_to_spare = 4;

struct shifted_variable {
  std::size_t variable;
  std::int64_t shift;
};

struct product {
  [[nodiscard]] long double value_at(const point& at) const {
    long double value = 1;
    for (const auto& [variable, shift] : factors) value *= at[variable] + shift;
    return value;
  }

  [[nodiscard]] std::string text(std::int64_t coefficient,
                                 const std::vector<std::string>& names) const {
    std::vector<std::string> parts;
    if (coefficient != 1) parts.push_back(std::to_string(coefficient));
    for (const auto& [variable, shift] : factors)
      parts.push_back(shift == 0 ? names[variable] : "(" + plus(names[variable], shift) + ")");
    return join(parts, " * ");
  }

  std::vector<shifted_variable> factors;
  double bits = 0;  // to write it down; a rarer form costs more
};

// The products of one variable: its powers with one halo, and the staggered n * (n + 1).
std::vector<product> powers_with_halos(std::size_t variable, bool has_few_variables) {
  std::vector<product> all(1);
  for (const std::int64_t shift : {0, 1, 2, 4, -1, 3, 5, 6, 8, -2}) {
    const double bits = shift == 0 ? 2 : 5;
    for (std::size_t power = 1; power <= (has_few_variables ? highest_power : 2); ++power)
      all.push_back({std::vector(power, shifted_variable{variable, shift}), bits});
    if (has_few_variables) all.push_back({{{variable, shift}, {variable, shift + 1}}, bits + 2});
  }
  return all;
}

const std::vector<product>& products_of(std::size_t variables) {
  static std::map<std::size_t, std::vector<product>> known{{0, {product{}}}};
  if (known.contains(variables)) return known[variables];
  std::vector<product> all;
  for (const product& start : products_of(variables - 1)) {
    for (product longer : powers_with_halos(variables - 1, variables <= 2)) {
      longer.factors.insert(longer.factors.begin(), start.factors.begin(), start.factors.end());
      longer.bits += start.bits;
      if (longer.factors.size() <= highest_power) all.push_back(std::move(longer));
    }
  }
  return known[variables] = std::move(all);
}

// A value is `constant`, and a whole number of units.
struct rounding {
  std::int64_t unit = 1;
  std::int64_t constant = 0;
  bool goes_up = true;
  std::int64_t header = 0;  // bytes that are added before the rounding
};

struct fraction {
  std::int64_t numerator = 1;
  std::int64_t denominator = 1;
};

// The numbers by which programs divide: small ones, powers of two and their triples, and round
// ones.
const std::vector<std::int64_t>& usual_denominators() {
  static const std::vector<std::int64_t> all = [] {
    std::vector<std::int64_t> numbers{5, 7, 10, 100, 1000};
    for (std::int64_t power = 1; power <= (1 << 21); power *= 2)
      numbers.insert(numbers.end(), {power, 3 * power});
    std::ranges::sort(numbers);
    return numbers;
  }();
  return all;
}

// The simplest fraction that scales the product so that it rounds to each sample.
std::optional<fraction> scale_for(const product& shape, const rounding& rounded,
                                  const series& seen) {
  constexpr long double rounding_error = 1e-17L;
  long double low = 0;
  long double high = 0x1p40L;
  for (const sample& each : seen.samples) {
    const long double units =
        static_cast<long double>(each.value - rounded.constant - rounded.header) / rounded.unit;
    const long double size = shape.value_at(each.at);
    if (size <= 0) return std::nullopt;
    low = std::max(low, (units - (rounded.goes_up ? 1 : 0)) / size);
    high = std::min(high, (units + (rounded.goes_up ? 0 : 1)) / size);
    if (low >= high) return std::nullopt;
  }
  // Rounding up leaves out the low end, and rounding down the high one.
  const long double nudge = 1 + (rounded.goes_up ? rounding_error : -rounding_error);
  for (const std::int64_t denominator : usual_denominators()) {
    const long double numerator = std::floor(low * nudge * denominator) + 1;
    if (numerator < high * nudge * denominator)
      return fraction{std::llround(numerator), denominator};
  }
  return std::nullopt;
}

std::string rounded_text(const product& shape, const rounding& rounded, fraction scale,
                         const std::vector<std::string>& names) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(rounded.unit, scale.numerator, &bytes)) return "0";
  if (scale.denominator == 1) return shape.text(bytes, names);
  if (rounded.goes_up && bytes % scale.denominator == 0)
    return fmt::format("round_up({}, {})",
                       plus(shape.text(bytes / scale.denominator, names), rounded.header),
                       rounded.unit);
  const std::string size = shape.text(scale.numerator, names);
  const std::string units =
      fmt::format("{} / {}", rounded.goes_up ? "(" + plus(size, scale.denominator - 1) + ")" : size,
                  scale.denominator);
  return rounded.unit == 1 ? units : fmt::format("{} * ({})", rounded.unit, units);
}

// By chance all the samples may be a multiple of the true unit.
std::vector<rounding> roundings_for(const series& seen) {
  std::vector<rounding> all;
  for (const std::int64_t chance : {1, 2, 4}) {
    if (seen.common_unit() % chance != 0) continue;
    const std::int64_t unit = seen.common_unit() / chance;
    for (const std::int64_t header : {8, 16, 32, 64}) {
      if (header < unit && seen.least() % unit == 0)
        all.push_back({.unit = unit, .header = header});
    }
    for (const std::int64_t spare_units : {0, 1}) {
      const std::int64_t constant = seen.least() % unit + spare_units * unit;
      if (constant <= seen.least())
        all.insert(all.end(), {{.unit = unit, .constant = constant, .goes_up = true},
                               {.unit = unit, .constant = constant, .goes_up = false}});
    }
  }
  return all;
}

double bits_of(const product& shape, const rounding& rounded, fraction scale) {
  const auto numerator = static_cast<std::uint64_t>(scale.numerator);
  const std::uint64_t odd_part = numerator >> std::countr_zero(numerator);
  return shape.bits + 5 + 3 * std::log2(static_cast<double>(odd_part)) +
         (rounded.constant + rounded.header == 0 ? 0 : 3);
}

}  // namespace

std::vector<std::string> rounded_products_for(const series& seen) {
  std::vector<std::string> found;
  const double information = seen.information();
  for (const rounding& rounded : roundings_for(seen)) {
    for (const product& shape : products_of(seen.variables.size())) {
      const auto scale = shape.factors.empty() ? std::nullopt : scale_for(shape, rounded, seen);
      if (!scale || bits_of(shape, rounded, *scale) + bits_to_spare > information) continue;
      std::string text =
          plus(rounded_text(shape, rounded, *scale, seen.variables), rounded.constant);
      if (matches(text, seen)) found.push_back(std::move(text));
    }
  }
  return found;
}

}  // namespace vramledger
