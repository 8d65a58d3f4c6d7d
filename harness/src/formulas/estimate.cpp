#include "formulas/estimate.hpp"

#include <algorithm>
#include <cmath>

#include "formulas/least_squares.hpp"

namespace vramledger {
namespace {

constexpr std::size_t most_terms = 3;  // beside the constant
constexpr int highest_estimated_degree = 4;
// A further term must cut the error by this much, or it only follows the noise.
constexpr long double least_gain = 2.5L;
// Of the largest sample. Errors below it say nothing of which curve is right.
constexpr long double noise_share = 0.002L;

struct curve {
  [[nodiscard]] long double rise_at(const point& at) const {
    long double sum = 0;
    for (std::size_t term = 1; term < terms.size(); ++term)
      sum += coefficients[term] * value_of(terms[term], at);
    return sum;
  }

  std::vector<monomial> terms;  // the constant first
  std::vector<long double> coefficients;
  long double error = 0;  // the root of the mean square, and the noise
};

// None if a term would fall as the size rises: far out, it would swallow the others.
std::optional<curve> curve_of(std::vector<monomial> terms, const series& seen) {
  const auto coefficients = least_squares(terms, seen.samples);
  const auto falls = [](long double each) { return each <= 0; };
  if (!coefficients || std::any_of(coefficients->begin() + 1, coefficients->end(), falls))
    return std::nullopt;
  curve fitted{std::move(terms), *coefficients};
  for (const sample& each : seen.samples)
    fitted.error += std::pow(fitted.rise_at(each.at) + fitted.coefficients[0] - each.value, 2);
  fitted.error = std::sqrt(fitted.error / seen.samples.size()) + noise_share * seen.most();
  return fitted;
}

// The best with so many more terms from `candidates`. A higher degree must earn its place.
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
    if (chosen.error <= 1.5L * noise_share * seen.most()) break;
    std::optional<curve> best;
    find_best(best, {monomial{}}, std::span(candidates).subspan(1), terms, seen);
    // To miss a rise altogether is the worse mistake, so the first term comes cheaper.
    if (best && best->error * (chosen.terms.size() == 1 ? 1.5L : least_gain) < chosen.error)
      chosen = *std::move(best);
  }
  return chosen;
}

// To three digits, which claim no more than is known.
std::int64_t rounded_up(long double number) {
  std::int64_t unit = 1;
  while (std::abs(number) / unit >= 1000) unit *= 10;
  return std::llround(std::ceil(number / unit - 1e-6L)) * unit;
}

std::string term_text(const monomial& powers, long double coefficient, const series& seen) {
  std::int64_t divisor = 1;
  while (coefficient * divisor < 100 && divisor < 1'000'000'000) divisor *= 10;
  std::int64_t numerator = std::max<std::int64_t>(rounded_up(coefficient * divisor), 1);
  for (; divisor > 1 && numerator % 10 == 0; divisor /= 10) numerator /= 10;
  return text_of({{{powers, numerator}}, divisor}, seen.variables);
}

}  // namespace

std::string estimate_for(const series& seen) {
  const curve chosen = simplest_curve_for(seen);
  std::string rise;
  for (std::size_t term = chosen.terms.size(); term-- > 1;)
    rise += (rise.empty() ? "" : " + ") +
            term_text(chosen.terms[term], chosen.coefficients[term], seen);
  if (rise.empty()) return std::to_string(rounded_up(seen.most()));
  std::int64_t constant = INT64_MIN;
  for (const sample& each : seen.samples)
    constant = std::max(constant, each.value - evaluate(rise, seen.variables, each.at).value_or(0));
  const std::string text = plus(rise, rounded_up(constant));
  return constant < 0 ? "max(" + text + ", 0)" : text;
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
