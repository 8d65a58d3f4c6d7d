#include "predict/formulas/estimate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "predict/formulas/least_squares.hpp"
#include "predict/formulas/shown_degree.hpp"

namespace vramledger {
namespace {

constexpr std::size_t most_terms = 3;  // not counting the constant
constexpr int highest_estimated_degree = 4;
// A share of the samples' rise. Errors below it do not show which curve is right.
constexpr long double noise_share = 0.002L;
// A trend that misses a sample by more than this share of the rise cannot be extrapolated.
constexpr long double rough_share = 0.02L;
// A size that is padded to powers of two in two directions has this ratio between highs and lows.
constexpr long double widest_scatter = 4;

struct curve {
  [[nodiscard]] long double rise_at(const point& at) const {
    long double sum = 0;
    for (std::size_t term = 1; term < terms.size(); ++term)
      sum += coefficients[term] * value_of(terms[term], at);
    return sum;
  }

  std::vector<monomial> terms;  // the constant first
  std::vector<long double> coefficients;
  long double error = 0;  // the root mean square of the residuals, plus the noise
  long double largest_residual = 0;
};

long double rise_of(const series& seen) {
  return seen.most() - seen.least();
}

// None if a term has a negative coefficient, since at large sizes it would outweigh the others.
std::optional<curve> curve_of(std::vector<monomial> terms, const series& seen) {
  const auto coefficients = least_squares(terms, seen.samples);
  const auto falls = [](long double each) { return each <= 0; };
  if (!coefficients || std::any_of(coefficients->begin() + 1, coefficients->end(), falls))
    return std::nullopt;
  curve fitted{std::move(terms), *coefficients};
  for (const sample& each : seen.samples) {
    const long double residual = fitted.rise_at(each.at) + fitted.coefficients[0] - each.value;
    fitted.error += residual * residual;
    fitted.largest_residual = std::max(fitted.largest_residual, std::abs(residual));
  }
  fitted.error = std::sqrt(fitted.error / seen.samples.size()) + noise_share * rise_of(seen);
  return fitted;
}

// Tries each way to add `more` terms from `candidates`, and keeps the best curve. Each higher
// degree must cut the error by a factor of 1.7.
void find_best(std::optional<curve>& best, const std::vector<monomial>& terms,
               std::span<const monomial> candidates, std::size_t more, const series& seen) {
  const auto cost_of = [](const curve& each) {
    return each.error * std::pow(1.7L, degree_of(each.terms.back()));
  };
  if (more == 0) {
    std::optional<curve> fitted = curve_of(terms, seen);
    if (fitted && (!best || cost_of(*fitted) < cost_of(*best))) best = std::move(fitted);
    return;
  }
  for (std::size_t next = 0; next < candidates.size(); ++next) {
    std::vector<monomial> longer = terms;
    longer.push_back(candidates[next]);
    find_best(best, longer, candidates.subspan(next + 1), more - 1, seen);
  }
}

curve simplest_curve_for(const series& seen) {
  monomial highest{};
  std::fill_n(highest.begin(), seen.variables.size(), 3);
  const std::vector<monomial> candidates = monomials_up_to(highest, highest_estimated_degree);
  curve chosen = *curve_of({monomial{}}, seen);
  for (std::size_t terms = 1;
       terms <= most_terms && terms + 2 <= std::max<std::size_t>(seen.samples.size(), 3); ++terms) {
    // With only one sample to spare, a further term could follow any one odd run.
    if (terms > 1 && terms + 3 > seen.samples.size()) break;
    if (chosen.error <= 1.25L * noise_share * rise_of(seen)) break;
    std::optional<curve> best;
    find_best(best, {monomial{}}, std::span(candidates).subspan(1), terms, seen);
    // A further term must cut the error by more than noise would, which is a lot with few samples.
    // Missing a rise altogether is the worse mistake, so the first term needs a smaller gain.
    const long double spare = std::max<std::size_t>(seen.samples.size() - terms, 2) - 1;
    const long double least_gain =
        std::clamp(std::sqrt(1 + 10 / spare), 1.3L, chosen.terms.size() == 1 ? 1.5L : 2.5L);
    if (best && best->error * least_gain < chosen.error) chosen = *std::move(best);
  }
  return chosen;
}

// Three digits claim no more than is known.
constexpr std::int64_t three_digits = 1000;
constexpr std::int64_t five_digits = 100'000;

// Rounds up to as many digits as the numbers below `bound` have: 12,345 to 12,400 for 1000.
std::int64_t rounded_up(long double number, std::int64_t bound) {
  std::int64_t unit = 1;
  while (std::abs(number) / unit >= bound) unit *= 10;
  return std::llround(std::ceil(number / unit - 1e-6L)) * unit;
}

// The terms without the constant. Empty if there are none.
std::string rise_text(const curve& shape, const std::vector<std::string>& names,
                      std::int64_t bound) {
  std::string text;
  for (std::size_t term = shape.terms.size(); term-- > 1;) {
    const long double coefficient = shape.coefficients[term];
    std::int64_t divisor = 1;
    while (10 * coefficient * divisor < bound && divisor < 1'000'000'000) divisor *= 10;
    std::int64_t numerator = std::max<std::int64_t>(rounded_up(coefficient * divisor, bound), 1);
    for (; divisor > 1 && numerator % 10 == 0; divisor /= 10) numerator /= 10;
    text +=
        (text.empty() ? "" : " + ") + text_of({{{shape.terms[term], numerator}}, divisor}, names);
  }
  return text;
}

// The least constant that lifts the rise onto or above each sample.
long double offset_for(const std::string& rise, const series& seen) {
  std::int64_t offset = INT64_MIN;
  for (const sample& each : seen.samples)
    offset = std::max(offset, each.value - evaluate(rise, seen.variables, each.at).value_or(0));
  return offset;
}

std::string with_offset(const std::string& rise, long double offset, std::int64_t bound) {
  const std::int64_t constant = rounded_up(offset, bound);
  if (rise.empty()) return std::to_string(constant);
  return constant < 0 ? "max(" + plus(rise, constant) + ", 0)" : plus(rise, constant);
}

std::string text_above(const curve& shape, const series& seen, long double headroom,
                       std::int64_t bound) {
  const std::string rise = rise_text(shape, seen.variables, bound);
  return with_offset(rise, offset_for(rise, seen) + headroom, bound);
}

// The trend, made as steep as its residuals allow.
curve widened(curve trend, const series& seen) {
  for (std::size_t term = 1; term < trend.terms.size(); ++term)
    trend.coefficients[term] *= 1 + 2 * trend.largest_residual / rise_of(seen);
  return trend;
}

int degree_in(std::size_t variable, const curve& shape) {
  int degree = 0;
  for (const monomial& term : shape.terms) degree = std::max<int>(degree, term[variable]);
  return degree;
}

// With several variables, a small term in one of them may show only in the residuals. It matters
// once that variable alone grows, so each variable gets a term of the next degree.
curve with_hidden_terms(curve shape, const series& seen) {
  if (seen.variables.size() < 2 || shape.largest_residual < 1) return shape;
  for (std::size_t variable = 0; variable < seen.variables.size(); ++variable) {
    const int degree = degree_in(variable, shape);
    monomial term{};
    term[variable] = std::min(degree + 1, highest_power);
    const long double at_most = value_of(term, seen.highest_point());
    if (degree == 0 || at_most > 0x1p40L) continue;
    shape.terms.push_back(term);
    shape.coefficients.push_back(2 * shape.largest_residual / at_most);
  }
  return shape;
}

bool can_extrapolate(const curve& trend, const series& seen) {
  for (std::size_t variable = 0; variable < seen.variables.size(); ++variable) {
    for (const std::vector<line_point>& line : lines_along(variable, seen)) {
      if (degree_of_rise(line) > degree_in(variable, trend) &&
          line.back().value - line.front().value > 4 * trend.largest_residual)
        return false;
    }
  }
  return trend.largest_residual <= rough_share * rise_of(seen);
}

// Each variable with the highest power that anything shows.
monomial steepest_term_for(const curve& trend, const series& seen) {
  monomial term{};
  for (std::size_t variable = 0; variable < seen.variables.size(); ++variable) {
    for (const std::vector<line_point>& line : lines_along(variable, seen)) {
      const int highest = line.size() < 3 ? highest_power : highest_degree_shown_by(line);
      term[variable] = std::max<int>({term[variable], steepest_degree_of(line),
                                      std::min(degree_in(variable, trend), highest)});
    }
  }
  return term;
}

// A coefficient with headroom for the scatter. If the samples give coefficients from 2 to 3, it is
// 3 * 3 / 2. It is 0 if no sample rises with the term.
long double coefficient_above(const monomial& term, const series& seen) {
  const point low = seen.lowest_point();
  const point high = seen.highest_point();
  std::vector<long double> ratios;
  for (const sample& each : seen.samples) {
    bool is_far_up = false;
    for (std::size_t variable = 0; variable < low.size(); ++variable)
      is_far_up |= term[variable] > 0 &&
                   3 * (each.at[variable] - low[variable]) > high[variable] - low[variable];
    const long double gain = value_of(term, each.at) - value_of(term, low);
    if (is_far_up && gain > 0) ratios.push_back((each.value - seen.least()) / gain);
  }
  if (ratios.empty() || std::ranges::max(ratios) == 0) return 0;
  const auto [least, most] = std::ranges::minmax(ratios);
  return most * most / std::max(least, most / widest_scatter);
}

std::string rough_bound_for(const curve& trend, const series& seen) {
  monomial term = steepest_term_for(trend, seen);
  // Lower the degree until the bound is under 16 TiB at the recorded sizes, or the case could not
  // run.
  while (std::max(coefficient_above(term, seen), 0x1p-6L) * value_of(term, seen.highest_point()) >
         0x1p44L)
    --*std::ranges::max_element(term);
  const long double coefficient = coefficient_above(term, seen);
  if (coefficient == 0) return with_offset("", seen.most() + rise_of(seen) / 4, three_digits);
  const point low = seen.lowest_point();
  // The product may stand for a sum, of which one part stays however small the other gets.
  std::vector<std::string> names = seen.variables;
  if (degree_of(term) > std::ranges::max(term)) {
    for (std::size_t variable = 0; variable < names.size(); ++variable)
      names[variable] =
          fmt::format("max({}, {})", names[variable], std::max<std::int64_t>(low[variable], 1));
  }
  const std::string rise = rise_text({{monomial{}, term}, {0, coefficient}}, names, three_digits);
  const long double above_least = std::max<long double>(offset_for(rise, seen) - seen.least(), 0);
  return with_offset(rise, seen.least() + widest_scatter * above_least, three_digits);
}

}  // namespace

std::string trend_of(const series& seen) {
  return text_above(simplest_curve_for(seen), seen, 0, three_digits);
}

std::string estimate_for(const series& seen) {
  const curve trend = simplest_curve_for(seen);
  if (!can_extrapolate(trend, seen)) return rough_bound_for(trend, seen);
  return text_above(with_hidden_terms(widened(trend, seen), seen), seen, trend.largest_residual,
                    three_digits);
}

std::optional<std::string> formula_within_rounding(const series& seen, std::int64_t rounding) {
  const curve trend = simplest_curve_for(seen);
  if (trend.terms.size() == 1 || trend.terms.size() + 2 > seen.samples.size() ||
      trend.largest_residual > std::min<long double>(rounding, rise_of(seen) / 1000) ||
      !can_extrapolate(trend, seen))
    return std::nullopt;
  return text_above(widened(trend, seen), seen, trend.largest_residual, five_digits);
}

// Steps of equal width, or padding to a power of two, would jump again before the size doubles.
std::optional<std::string> formula_beyond_a_branch(const series& seen, std::int64_t rounding) {
  if (seen.variables.size() != 1) return std::nullopt;
  series large = seen;
  std::ranges::sort(large.samples);
  series small{seen.variables};
  while (large.samples.size() > 1) {
    small.samples.push_back(large.samples.front());
    large.samples.erase(large.samples.begin());
    if (2 * large.lowest_point()[0] > large.highest_point()[0]) break;
    const std::optional<std::string> beyond = formula_within_rounding(large, rounding);
    if (!beyond) continue;
    // Between the two runs that the branch lies between, the higher formula counts.
    const std::string before = trend_of(small);
    const point gap = small.highest_point();
    const bool rises =
        evaluate(*beyond, seen.variables, gap) >= evaluate(before, seen.variables, gap);
    return fmt::format("({0} < {1}) * ({2}) + ({0} >= {1}) * ({3})", seen.variables[0],
                       rises ? gap[0] + 1 : large.lowest_point()[0], before, *beyond);
  }
  return std::nullopt;
}

std::optional<deviation> deviation_of(const std::string& formula, const series& seen) {
  deviation worst;
  const auto largest = static_cast<double>(std::max<std::int64_t>(seen.most(), 1));
  for (const sample& each : seen.samples) {
    const std::optional<std::int64_t> value = evaluate(formula, seen.variables, each.at);
    if (!value) return std::nullopt;
    worst.above = std::max(worst.above, static_cast<double>(*value - each.value) / largest);
    worst.below = std::max(worst.below, static_cast<double>(each.value - *value) / largest);
  }
  return worst;
}

}  // namespace vramledger
