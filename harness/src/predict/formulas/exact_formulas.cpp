#include "predict/formulas/exact_formulas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "predict/formulas/derived_variables.hpp"
#include "predict/formulas/polynomial_fit.hpp"
#include "predict/formulas/round_numbers.hpp"
#include "predict/formulas/rounded_products.hpp"

namespace vramledger {
namespace {

constexpr std::size_t fewest_samples = 3;
constexpr std::size_t most_formulas_kept = 24;

// If a variable had only one value, nothing shows whether the size depends on it.
bool can_confirm_a_formula(const series& seen) {
  for (std::size_t variable = 0; variable < seen.variables.size(); ++variable) {
    if (seen.distinct_values_of(variable) < 2) return false;
  }
  return seen.variables.empty() || seen.samples.size() >= fewest_samples;
}

using formula_list = std::vector<std::string>;
using search = formula_list (*)(const series&);

formula_list plain_or_rounded(const series& seen) {
  if (std::optional<std::string> plain = plain_formula_for(seen)) return {*std::move(plain)};
  return rounded_products_for(seen);
}

// Any stray value would pass for a bound, so one that is seen only once must be a round number.
bool may_be_a_bound(std::int64_t value, const series& seen) {
  return std::ranges::count(seen.samples, value, &sample::value) > 1 || is_round(value);
}

bool repeats_few_values(const series& seen) {
  std::set<std::int64_t> values;
  for (const sample& each : seen.samples) values.insert(each.value);
  return 2 * values.size() <= seen.samples.size();
}

// Whether a formula is tried inside max(..., floor), min(..., cap), or both.
struct clamping {
  bool has_floor = false;
  bool has_cap = false;
};

void add_formulas(formula_list& found, search find, const series& seen, clamping clamped = {}) {
  const bool has_floor = clamped.has_floor;
  const bool has_cap = clamped.has_cap;
  const std::int64_t floor = seen.least();
  const std::int64_t cap = seen.most();
  if ((has_floor && !may_be_a_bound(floor, seen)) || (has_cap && !may_be_a_bound(cap, seen)))
    return;
  series between = seen;
  std::erase_if(between.samples, [&](const sample& each) {
    return (has_floor && each.value == floor) || (has_cap && each.value == cap);
  });
  if (!can_confirm_a_formula(between)) return;
  for (std::string text : find(between)) {
    if (has_floor) text = fmt::format("max({}, {})", text, floor);
    if (has_cap) text = fmt::format("min({}, {})", text, cap);
    if (matches(text, seen)) found.push_back(std::move(text));
  }
}

}  // namespace

std::optional<std::string> plain_formula_for(const series& seen) {
  const auto found = can_confirm_a_formula(seen) ? fit_polynomial(seen) : std::nullopt;
  return found ? std::optional(text_of(*found, seen.variables)) : std::nullopt;
}

std::vector<std::string> exact_formulas_for(const series& seen) {
  if (std::optional<std::string> plain = plain_formula_for(seen)) return {*std::move(plain)};
  formula_list found;
  add_formulas(found, plain_or_rounded, seen);
  add_formulas(found, plain_or_rounded, seen, {.has_cap = true});
  add_formulas(found, plain_or_rounded, seen, {.has_floor = true});
  // The rest take longer, and are rarer.
  if (found.empty()) add_formulas(found, polynomials_in_derived_variables, seen);
  if (found.empty())
    add_formulas(found, plain_or_rounded, seen, {.has_floor = true, .has_cap = true});
  if (found.empty() && seen.variables.size() == 1) {
    add_formulas(found, polynomials_in_derived_variables, seen, {.has_cap = true});
    add_formulas(found, polynomials_in_derived_variables, seen, {.has_floor = true});
  }
  std::ranges::stable_sort(found, {}, &std::string::size);
  found.resize(std::min(found.size(), most_formulas_kept));
  // Many formulas fit samples with few distinct values. Tiles are tried too, since they may give
  // the simplest formula or the highest.
  if (!found.empty() && !repeats_few_values(seen)) return found;
  const std::size_t first_of_tiles = found.size();
  add_formulas(found, polynomials_in_any_tiles, seen);
  if (found.size() > first_of_tiles && found[first_of_tiles].size() < found.front().size())
    std::swap(found.front(), found[first_of_tiles]);
  return found;
}

}  // namespace vramledger
