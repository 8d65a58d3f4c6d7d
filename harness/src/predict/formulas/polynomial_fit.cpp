#include "predict/formulas/polynomial_fit.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "predict/formulas/least_squares.hpp"

namespace vramledger {
namespace {

// The terms whose powers are at most those of `corner`, and whose degree is at most `degree`.
struct basis {
  [[nodiscard]] bool lies_in(const basis& other) const {
    return degree <= other.degree && std::ranges::equal(corner, other.corner, std::less_equal{});
  }

  monomial corner{};
  int degree = 0;
  std::vector<monomial> terms;
};

constexpr int highest_degree = 6;
// A loop's variable can give thousands of samples. Those beyond this many only check the result.
constexpr std::size_t most_samples_fitted = 64;

// Each set of terms that so many samples can determine, the smallest first.
const std::vector<basis>& bases_for(const monomial& highest, std::size_t samples) {
  static std::map<std::pair<monomial, std::size_t>, std::vector<basis>> known;
  const auto [entry, is_new] = known.try_emplace({highest, samples});
  if (!is_new) return entry->second;
  for (const monomial& corner : monomials_up_to(highest, degree_of(highest))) {
    for (int degree = std::ranges::max(corner);
         degree <= std::min(degree_of(corner), highest_degree); ++degree) {
      std::vector<monomial> terms = monomials_up_to(corner, degree);
      if (terms.size() > samples) break;
      entry->second.push_back({.corner = corner, .degree = degree, .terms = std::move(terms)});
    }
  }
  std::ranges::stable_sort(entry->second, {}, [](const basis& each) { return each.terms.size(); });
  return entry->second;
}

bool gives(const polynomial& found, const sample& seen) {
  long double sum = 0;
  for (const auto& [powers, coefficient] : found.terms)
    sum += coefficient * value_of(powers, seen.at);
  return sum == static_cast<long double>(seen.value) * found.divisor;
}

// None if the divisor does not make all the coefficients whole.
std::optional<polynomial> with_divisor(int divisor, const std::vector<monomial>& terms,
                                       const std::vector<long double>& coefficients) {
  const auto is_whole = [&](long double coefficient) {
    const long double scaled = coefficient * divisor;
    return std::abs(scaled) < 0x1p56L && std::abs(scaled - std::round(scaled)) < 0.01L;
  };
  if (!std::ranges::all_of(coefficients, is_whole)) return std::nullopt;
  polynomial found{.divisor = divisor};
  for (std::size_t term = 0; term < terms.size(); ++term) {
    if (const std::int64_t whole = std::llround(coefficients[term] * divisor))
      found.terms[terms[term]] = whole;
  }
  return found;
}

// Most series follow no polynomial. If a large basis cannot fit, no basis within it can, which
// saves most of the search.
std::vector<const basis*> bases_that_miss(const std::vector<basis>& bases,
                                          const std::vector<sample>& samples) {
  std::vector<const basis*> missed;
  for (std::size_t place = bases.size(); place-- > 0;) {
    const basis* each = &bases[place];
    if (std::ranges::any_of(missed, [&](const basis* larger) { return each->lies_in(*larger); }))
      continue;
    const auto coefficients = least_squares(each->terms, samples);
    const auto misses = [&](const sample& seen) {
      long double rest = seen.value;
      for (std::size_t term = 0; term < each->terms.size(); ++term)
        rest -= (*coefficients)[term] * value_of(each->terms[term], seen.at);
      return std::abs(rest) > 1e-3L + 1e-12L * seen.value;
    };
    if (coefficients && std::ranges::any_of(samples, misses)) missed.push_back(each);
  }
  return missed;
}

std::vector<sample> spread_sample_of(const std::vector<sample>& all) {
  std::vector<sample> chosen;
  const std::size_t count = std::min(all.size(), most_samples_fitted);
  chosen.reserve(count);
  for (std::size_t index = 0; index < count; ++index)
    chosen.push_back(all[index * all.size() / count]);
  return chosen;
}

}  // namespace

std::size_t powers_of(const polynomial& found, std::size_t variable) {
  std::set<int> powers;
  for (const auto& [term, coefficient] : found.terms) powers.insert(term[variable]);
  return powers == std::set{0} ? 0 : powers.size();
}

std::optional<polynomial> fit_polynomial(const series& seen) {
  if (seen.common_unit() == 0) {
    const std::int64_t value = seen.samples.front().value;
    return value == 0 ? polynomial{} : polynomial{{{monomial{}, value}}};
  }
  monomial highest{};
  for (std::size_t variable = 0; variable < seen.variables.size(); ++variable)
    highest[variable] = std::min<std::size_t>(highest_power, seen.distinct_values_of(variable) - 1);
  // With as many powers as the variable has values, any samples would fit, so that proves nothing.
  const auto is_confirmed = [&](const polynomial& found) {
    for (std::size_t variable = 0; variable < seen.variables.size(); ++variable) {
      if (powers_of(found, variable) >= seen.distinct_values_of(variable)) return false;
    }
    return std::ranges::all_of(seen.samples,
                               [&](const sample& each) { return gives(found, each); });
  };
  std::vector<sample> fitted = spread_sample_of(seen.samples);
  const std::vector<basis>& bases = bases_for(highest, fitted.size() - 1);
  const std::vector<const basis*> missed = bases_that_miss(bases, fitted);
  // The held-out sample is from the middle, since the ends do most to fix a curve.
  fitted.erase(fitted.begin() + std::ssize(fitted) / 2);
  for (const basis& each : bases) {
    if (std::ranges::any_of(missed, [&](const basis* larger) { return each.lies_in(*larger); }))
      continue;
    const std::vector<monomial>& terms = each.terms;
    const auto coefficients = least_squares(terms, fitted);
    if (!coefficients) continue;
    for (const int divisor : {1, 2, 3, 4, 6, 8, 16, 32, 64, 128, 256, 512, 1024}) {
      std::optional<polynomial> found = with_divisor(divisor, terms, *coefficients);
      if (found && is_confirmed(*found)) return found;
    }
  }
  return std::nullopt;
}

}  // namespace vramledger
