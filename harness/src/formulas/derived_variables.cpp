#include "formulas/derived_variables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <functional>

#include "formulas/polynomial_fit.hpp"
#include "formulas/round_numbers.hpp"

namespace vramledger {
namespace {

// Below this many bits a staircase with wide treads would fit nearly anything.
constexpr double least_information = 10;

struct derived_variable {
  std::size_t source = 0;
  std::string text;
  std::function<std::int64_t(const point&)> value_at;
  std::int64_t tread = 1;  // what it divides by
  std::string padded;      // `tread` times as much, where that reads better
  // To try it in place of its source takes long among many variables. The rarer ones are then tried
  // only as a factor, which is how a padded row or a chunk mostly comes.
  std::size_t most_variables_beside = 1;
};

// A count of tiles, for a variable and its halo.
derived_variable tiles_of(const series& seen, std::size_t source, std::int64_t halo,
                          std::int64_t tile) {
  const std::string& name = seen.variables[source];
  return {source,
          fmt::format("({}) / {}", plus(name, halo + tile - 1), tile),
          [=](const point& at) { return (at[source] + halo + tile - 1) / tile; },
          tile,
          fmt::format("round_up({}, {})", plus(name, halo), tile),
          halo == 0 ? 1U : 0U};
}

constexpr std::array<std::int64_t, 11> usual_tiles{2, 3, 4, 8, 16, 32, 64, 128, 256, 512, 1024};

void add_quotients(std::vector<derived_variable>& all, const series& seen, std::size_t source) {
  for (const std::int64_t tile : usual_tiles) {
    all.push_back({source, fmt::format("{} / {}", seen.variables[source], tile),
                   [=](const point& at) { return at[source] / tile; }, tile, "",
                   tile == 2 ? 2U : 1U});
    for (const std::int64_t halo : {0, 1, 2, 3, 4, 6, 8}) {
      if (halo < tile) all.push_back(tiles_of(seen, source, halo, tile));
    }
  }
}

void add_bounds(std::vector<derived_variable>& all, const series& seen, std::size_t source) {
  const auto [least, most] =
      std::ranges::minmax(seen.samples, {}, [&](const sample& each) { return each.at[source]; });
  const std::string& name = seen.variables[source];
  for (const std::int64_t bound :
       round_numbers_between(least.at[source] + 1, most.at[source] - 1)) {
    all.push_back({source, fmt::format("min({}, {})", name, bound),
                   [=](const point& at) { return std::min(at[source], bound); }});
    all.push_back({source, fmt::format("max({}, {})", name, bound),
                   [=](const point& at) { return std::max(at[source], bound); }});
  }
}

void add_pairs(std::vector<derived_variable>& all, const series& seen, std::size_t source,
               std::size_t other) {
  const std::string& first = seen.variables[source];
  const std::string& second = seen.variables[other];
  if (source < other) {
    all.push_back({source, fmt::format("min({}, {})", first, second),
                   [=](const point& at) { return std::min(at[source], at[other]); }});
    all.push_back({source, fmt::format("max({}, {})", first, second),
                   [=](const point& at) { return std::max(at[source], at[other]); }});
  }
  if (std::ranges::any_of(seen.samples, [&](const sample& each) { return each.at[other] <= 0; }))
    return;
  all.push_back({source, fmt::format("{} / {}", first, second),
                 [=](const point& at) { return at[source] / at[other]; }, 1, "", 2});
  all.push_back({source, fmt::format("({0} + {1} - 1) / {1}", first, second),
                 [=](const point& at) { return (at[source] + at[other] - 1) / at[other]; }, 1, "",
                 2});
}

std::vector<derived_variable> derived_variables_of(const series& seen) {
  std::vector<derived_variable> all;
  for (std::size_t source = 0; source < seen.variables.size(); ++source) {
    add_quotients(all, seen, source);
    add_bounds(all, seen, source);
    for (std::size_t other = 0; other < seen.variables.size(); ++other) {
      if (other != source) add_pairs(all, seen, source, other);
    }
  }
  return all;
}

// "8 * round_up(n, 64)" in place of "512 * ((n + 63) / 64)", if each coefficient allows it.
void prefer_padded(polynomial& found, std::vector<std::string>& names, std::size_t variable,
                   const derived_variable& derived) {
  if (derived.padded.empty()) return;
  polynomial padded = found;
  for (auto& [powers, coefficient] : padded.terms) {
    for (int power = 0; power < powers[variable]; ++power) {
      if (coefficient % derived.tread != 0) return;
      coefficient /= derived.tread;
    }
  }
  found = std::move(padded);
  names[variable] = derived.padded;
}

// A polynomial in which each of `replacements` stands in place of its source.
std::optional<std::string> with_replaced(const series& seen,
                                         const std::vector<derived_variable>& replacements) {
  std::map<point, std::int64_t> values;
  for (const sample& each : seen.samples) {
    point at = each.at;
    for (const derived_variable& derived : replacements)
      at[derived.source] = derived.value_at(each.at);
    if (values.try_emplace(at, each.value).first->second != each.value) return std::nullopt;
  }
  series replaced{seen.variables};
  for (const auto& [at, value] : values) replaced.samples.push_back({at, value});
  std::optional<polynomial> found = fit_polynomial(replaced);
  if (!found || found->divisor != 1) return std::nullopt;
  for (const derived_variable& derived : replacements) {
    // So many variables are tried that each needs one more value to confirm it.
    if (powers_of(*found, derived.source) + 2 > replaced.distinct_values_of(derived.source))
      return std::nullopt;
    replaced.variables[derived.source] = derived.text;
    prefer_padded(*found, replaced.variables, derived.source, derived);
  }
  return text_of(*std::move(found), replaced.variables);
}

// (derived + shift) times a polynomial in the plain variables.
std::optional<std::string> with_factor(const series& seen, const derived_variable& derived,
                                       std::int64_t shift) {
  series quotients{seen.variables};
  for (const sample& each : seen.samples) {
    const std::int64_t factor = derived.value_at(each.at) + shift;
    if (factor <= 0 || each.value % factor != 0) return std::nullopt;
    quotients.samples.push_back({each.at, each.value / factor});
  }
  const std::optional<polynomial> rest = fit_polynomial(quotients);
  if (!rest || rest->divisor != 1) return std::nullopt;
  const std::size_t added = seen.variables.size();
  polynomial found;
  for (const auto& [powers, coefficient] : rest->terms) {
    monomial higher = powers;
    higher[added] = 1;
    found.terms[higher] = coefficient;
  }
  std::vector<std::string> names = seen.variables;
  names.push_back(plus(derived.text, shift));
  if (shift == 0) prefer_padded(found, names, added, derived);
  return text_of(std::move(found), names);
}

// Two or all of the variables, cut into tiles of one size.
std::vector<std::vector<derived_variable>> tilings_of(const series& seen) {
  std::vector<std::vector<derived_variable>> tilings;
  for (unsigned chosen = 1; chosen < (1U << seen.variables.size()); ++chosen) {
    if (std::has_single_bit(chosen)) continue;
    for (const std::int64_t tile : {2, 4, 8, 16, 32, 64}) {
      std::vector<derived_variable>& tiling = tilings.emplace_back();
      for (std::size_t source = 0; source < seen.variables.size(); ++source) {
        if ((chosen >> source) % 2 == 1) tiling.push_back(tiles_of(seen, source, 0, tile));
      }
    }
  }
  return tilings;
}

}  // namespace

std::vector<std::string> polynomials_in_derived_variables(const series& seen) {
  std::vector<std::string> found;
  const bool tells_little = seen.information() < least_information;
  const auto keep = [&](std::optional<std::string> text) {
    if (text && matches(*text, seen)) found.push_back(*std::move(text));
  };
  for (const derived_variable& derived : derived_variables_of(seen)) {
    if (tells_little && derived.tread > 4) continue;
    if (seen.variables.size() <= derived.most_variables_beside + 1)
      keep(with_replaced(seen, {derived}));
    for (const std::int64_t shift : {0, 1, 2, 4}) keep(with_factor(seen, derived, shift));
  }
  if (tells_little) return found;
  for (const std::vector<derived_variable>& tiling : tilings_of(seen))
    keep(with_replaced(seen, tiling));
  return found;
}

}  // namespace vramledger
