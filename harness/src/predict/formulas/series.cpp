#include "predict/formulas/series.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "common/expression/expression.hpp"
#include "common/support/error.hpp"

namespace vramledger {

std::size_t series::distinct_values_of(std::size_t variable) const {
  std::set<std::int64_t> values;
  for (const sample& each : samples) values.insert(each.at[variable]);
  return values.size();
}

std::int64_t series::least() const {
  return std::ranges::min_element(samples, {}, &sample::value)->value;
}

std::int64_t series::most() const {
  return std::ranges::max_element(samples, {}, &sample::value)->value;
}

point series::lowest_point() const {
  point lowest = samples.front().at;
  for (const sample& each : samples)
    std::ranges::transform(lowest, each.at, lowest.begin(), std::ranges::min);
  return lowest;
}

point series::highest_point() const {
  point highest = samples.front().at;
  for (const sample& each : samples)
    std::ranges::transform(highest, each.at, highest.begin(), std::ranges::max);
  return highest;
}

std::int64_t series::common_unit() const {
  std::int64_t unit = 0;
  for (const sample& each : samples) unit = std::gcd(unit, each.value - samples.front().value);
  return unit;
}

double series::information() const {
  const auto unit = static_cast<double>(std::max<std::int64_t>(common_unit(), 1));
  const std::int64_t lowest = least();
  double bits = 0;
  for (const sample& each : samples)
    bits += std::log2(1 + static_cast<double>(each.value - lowest) / unit);
  return bits;
}

std::optional<std::int64_t> evaluate(const std::string& formula,
                                     const std::vector<std::string>& variables, const point& at) {
  const symbol_table names{.param = [&](std::string_view name) -> std::optional<std::int64_t> {
    const auto found = std::ranges::find(variables, name);
    if (found == variables.end()) return std::nullopt;
    return at[found - variables.begin()];
  }};
  try {
    return expression::parse(formula, names).evaluate({});
  } catch (const value_error&) {
    return std::nullopt;
  }
}

bool matches(const std::string& formula, const series& seen) {
  return std::ranges::all_of(seen.samples, [&](const sample& each) {
    return evaluate(formula, seen.variables, each.at) == each.value;
  });
}

bool mentions(const std::string& formula, const std::string& variable) {
  bool is_found = false;
  const symbol_table names{.param = [&](std::string_view name) {
    is_found = is_found || name == variable;
    return std::optional<std::int64_t>(1);
  }};
  if (!formula.empty()) compile_expression(formula, names);
  return is_found;
}

std::string plus(const std::string& formula, std::int64_t constant) {
  if (constant == 0) return formula;
  return fmt::format("{} {} {}", formula, constant > 0 ? '+' : '-', std::abs(constant));
}

}  // namespace vramledger
