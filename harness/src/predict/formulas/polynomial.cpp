#include "predict/formulas/polynomial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "common/support/text.hpp"

namespace vramledger {
namespace {

using term_map = std::map<monomial, std::int64_t>;

constexpr std::int64_t widest_halo = 256;

// The quotient by (variable + shift), if there is no remainder.
std::optional<term_map> divided(term_map rest, std::size_t variable, std::int64_t shift) {
  term_map quotient;
  const auto power_in = [&](const term_map::value_type& term) { return term.first[variable]; };
  while (!rest.empty()) {
    auto [powers, coefficient] =
        std::pair<monomial, std::int64_t>(*std::ranges::max_element(rest, {}, power_in));
    if (powers[variable] == 0) return std::nullopt;
    rest.erase(powers);
    --powers[variable];
    quotient[powers] = coefficient;
    std::int64_t carried = 0;
    if (__builtin_mul_overflow(coefficient, shift, &carried) ||
        __builtin_sub_overflow(rest[powers], carried, &rest[powers]))
      return std::nullopt;
    if (rest[powers] == 0) rest.erase(powers);
  }
  return quotient;
}

// A name or a function's call stands by itself.
std::string as_factor(const std::string& text) {
  const bool is_whole = text.find(' ') == std::string::npos ||
                        (text.front() != '(' && text.find('(') < text.find(' ') &&
                         text.back() == ')' && text.find(')') + 1 == text.size());
  return is_whole ? text : "(" + text + ")";
}

std::string product_of(std::vector<std::string> factors) {
  if (factors.empty()) return "1";
  if (factors.size() > 1) std::ranges::transform(factors, factors.begin(), as_factor);
  return join(factors, " * ");
}

std::string sum_of(const term_map& terms, const std::vector<std::string>& variables) {
  std::vector<std::pair<monomial, std::int64_t>> sorted(terms.rbegin(), terms.rend());
  std::ranges::stable_sort(sorted, std::greater{},
                           [](const auto& term) { return degree_of(term.first); });
  std::string text;
  for (const auto& [powers, coefficient] : sorted) {
    std::vector<std::string> factors;
    if (std::abs(coefficient) != 1) factors.push_back(std::to_string(std::abs(coefficient)));
    for (std::size_t variable = 0; variable < variables.size(); ++variable)
      factors.insert(factors.end(), powers[variable], variables[variable]);
    if (!text.empty()) text += coefficient < 0 ? " - " : " + ";
    if (text.empty() && coefficient < 0) text = "-";
    text += product_of(std::move(factors));
  }
  return text;
}

// Takes each factor such as (n + 4) out of the terms.
std::vector<std::string> take_linear_factors(term_map& terms,
                                             const std::vector<std::string>& variables) {
  std::vector<std::string> factors;
  for (std::size_t variable = 0; variable < variables.size(); ++variable) {
    for (std::int64_t shift = -widest_halo; shift <= widest_halo; ++shift) {
      while (std::optional<term_map> quotient = divided(terms, variable, shift)) {
        terms = *std::move(quotient);
        factors.push_back(plus(variables[variable], shift));
      }
    }
  }
  return factors;
}

}  // namespace

int degree_of(const monomial& powers) {
  return std::accumulate(powers.begin(), powers.end(), 0);
}

long double value_of(const monomial& powers, const point& at) {
  long double value = 1;
  for (std::size_t variable = 0; variable < at.size(); ++variable) {
    for (int power = 0; power < powers[variable]; ++power) value *= at[variable];
  }
  return value;
}

std::vector<monomial> monomials_up_to(const monomial& highest, int most_degree) {
  std::vector<monomial> all(1);
  for (std::size_t variable = 0; variable < most_variables; ++variable) {
    for (std::size_t index = 0; index < all.size(); ++index) {
      if (all[index][variable] == highest[variable] || degree_of(all[index]) == most_degree)
        continue;
      monomial higher = all[index];
      ++higher[variable];
      all.push_back(higher);
    }
  }
  std::ranges::stable_sort(all, {}, degree_of);
  return all;
}

std::string text_of(polynomial whole, const std::vector<std::string>& variables) {
  if (whole.terms.empty()) return "0";
  std::int64_t content = 0;
  for (const auto& [powers, coefficient] : whole.terms) content = std::gcd(content, coefficient);
  for (auto& [powers, coefficient] : whole.terms) coefficient /= content;

  std::vector<std::string> factors = take_linear_factors(whole.terms, variables);
  if (const std::string rest = sum_of(whole.terms, variables); rest != "1") factors.push_back(rest);
  if (content != 1) factors.insert(factors.begin(), std::to_string(content));
  if (whole.divisor == 1) return product_of(std::move(factors));
  if (factors.size() == 1) factors[0] = as_factor(factors[0]);
  return fmt::format("{} / {}", product_of(std::move(factors)), whole.divisor);
}

}  // namespace vramledger
