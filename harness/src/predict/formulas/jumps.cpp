#include "predict/formulas/jumps.hpp"

#include <algorithm>
#include <cmath>

namespace vramledger {

std::vector<std::int64_t> jumps_of(const std::string& formula,
                                   const std::vector<std::string>& variables, point at,
                                   std::size_t variable, std::int64_t least, std::int64_t most) {
  const auto value_at = [&](std::int64_t value) {
    at[variable] = value;
    return static_cast<double>(evaluate(formula, variables, at).value_or(0));
  };
  const auto slope_of = [&](std::int64_t from, std::int64_t to) {
    return std::abs(value_at(to) - value_at(from)) / static_cast<double>(to - from);
  };
  // A polynomial is nearly straight over so short a piece, so its steeper half holds the jump.
  const std::int64_t pieces = std::min<std::int64_t>(most - least, 32);
  std::vector<std::int64_t> jumps;
  for (std::int64_t piece = 0; piece < pieces; ++piece) {
    std::int64_t low = least + (most - least) * piece / pieces;
    std::int64_t high = least + (most - least) * (piece + 1) / pieces;
    while (high - low > 1) {
      const std::int64_t middle = low + (high - low) / 2;
      (slope_of(low, middle) > slope_of(middle, high) ? high : low) = middle;
    }
    const double slope_nearby = std::max(slope_of(low - 1, low), slope_of(high, high + 1));
    if (slope_of(low, high) > std::max(4 * slope_nearby, value_at(high) / 100))
      jumps.push_back(low);
  }
  return jumps;
}

}  // namespace vramledger
