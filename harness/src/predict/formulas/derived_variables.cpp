#include "predict/formulas/derived_variables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "common/expression/expression.hpp"
#include "predict/formulas/polynomial_fit.hpp"
#include "predict/formulas/round_numbers.hpp"

namespace vramledger {
namespace {

// With fewer bits of information in the samples, a large tile would fit nearly anything.
constexpr double least_information = 10;

struct derived_variable {
  std::size_t source = 0;  // the variable that it is derived from
  std::string text;
  std::function<std::int64_t(const point&)> value_at;
  std::int64_t tile_size = 1;  // what it divides by
  std::string padded;          // "round_up(n, 64)" for "(n + 63) / 64", which may read better
  // Fitting a polynomial with this in place of its source is slow with many variables. With more
  // other variables than this, it is tried only as a factor, which is the usual form of a padded
  // row.
  std::size_t most_other_variables = 1;
};

// A count of tiles, for a variable and its halo.
derived_variable tiles_of(const series& seen, std::size_t source, std::int64_t halo,
                          std::int64_t tile) {
  const std::string& name = seen.variables[source];
  return {.source = source,
          .text = fmt::format("({}) / {}", plus(name, halo + tile - 1), tile),
          .value_at = [=](const point& at) { return (at[source] + halo + tile - 1) / tile; },
          .tile_size = tile,
          .padded = fmt::format("round_up({}, {})", plus(name, halo), tile),
          .most_other_variables = halo == 0 ? 1U : 0U};
}

// As for an FFT.
derived_variable power_of_two_of(const series& seen, std::size_t source, std::int64_t halo) {
  return {.source = source,
          .text = fmt::format("round_up_pow2({})", plus(seen.variables[source], halo)),
          .value_at = [=](const point& at) { return round_up_pow2(at[source] + halo); },
          .most_other_variables = halo == 0 ? 2U : 1U};
}

constexpr std::array<std::int64_t, 11> usual_tiles{2, 3, 4, 8, 16, 32, 64, 128, 256, 512, 1024};

void add_quotients(std::vector<derived_variable>& all, const series& seen, std::size_t source) {
  for (const std::int64_t tile : usual_tiles) {
    all.push_back({.source = source,
                   .text = fmt::format("{} / {}", seen.variables[source], tile),
                   .value_at = [=](const point& at) { return at[source] / tile; },
                   .tile_size = tile,
                   .most_other_variables = tile == 2 ? 2U : 1U});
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
    all.push_back({.source = source,
                   .text = fmt::format("min({}, {})", name, bound),
                   .value_at = [=](const point& at) { return std::min(at[source], bound); }});
    all.push_back({.source = source,
                   .text = fmt::format("max({}, {})", name, bound),
                   .value_at = [=](const point& at) { return std::max(at[source], bound); }});
  }
}

void add_pairs(std::vector<derived_variable>& all, const series& seen, std::size_t source,
               std::size_t other) {
  const std::string& first = seen.variables[source];
  const std::string& second = seen.variables[other];
  if (source < other) {
    all.push_back({.source = source,
                   .text = fmt::format("min({}, {})", first, second),
                   .value_at = [=](const point& at) { return std::min(at[source], at[other]); }});
    all.push_back({.source = source,
                   .text = fmt::format("max({}, {})", first, second),
                   .value_at = [=](const point& at) { return std::max(at[source], at[other]); }});
  }
  if (std::ranges::any_of(seen.samples, [&](const sample& each) { return each.at[other] <= 0; }))
    return;
  all.push_back({.source = source,
                 .text = fmt::format("{} / {}", first, second),
                 .value_at = [=](const point& at) { return at[source] / at[other]; },
                 .most_other_variables = 2});
  all.push_back(
      {.source = source,
       .text = fmt::format("({0} + {1} - 1) / {1}", first, second),
       .value_at = [=](const point& at) { return (at[source] + at[other] - 1) / at[other]; },
       .most_other_variables = 2});
}

std::vector<derived_variable> derived_variables_of(const series& seen) {
  std::vector<derived_variable> all;
  for (std::size_t source = 0; source < seen.variables.size(); ++source) {
    add_quotients(all, seen, source);
    add_bounds(all, seen, source);
    for (const std::int64_t halo : {0, 1, 2, 4, -1})
      all.push_back(power_of_two_of(seen, source, halo));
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
      if (coefficient % derived.tile_size != 0) return;
      coefficient /= derived.tile_size;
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

// A power of (derived + shift), times a polynomial in the plain variables.
std::optional<std::string> with_factor(const series& seen, const derived_variable& derived,
                                       std::int64_t shift, int power = 1) {
  series quotients{seen.variables};
  for (const sample& each : seen.samples) {
    const std::int64_t factor = derived.value_at(each.at) + shift;
    std::int64_t quotient = each.value;
    for (int times = 0; times < power; ++times) {
      if (factor <= 0 || quotient % factor != 0) return std::nullopt;
      quotient /= factor;
    }
    quotients.samples.push_back({each.at, quotient});
  }
  // A factor that never varies explains nothing, and the fit takes long.
  const auto factor_of = [&](const sample& each) { return derived.value_at(each.at); };
  if (const auto [least, most] = std::ranges::minmax(seen.samples, {}, factor_of);
      factor_of(least) == factor_of(most))
    return std::nullopt;
  const std::optional<polynomial> rest = fit_polynomial(quotients);
  if (!rest || rest->divisor != 1) return std::nullopt;
  const std::size_t added = seen.variables.size();
  polynomial found;
  for (const auto& [powers, coefficient] : rest->terms) {
    monomial higher = powers;
    higher[added] = power;
    found.terms[higher] = coefficient;
  }
  std::vector<std::string> names = seen.variables;
  names.push_back(plus(derived.text, shift));
  if (shift == 0) prefer_padded(found, names, added, derived);
  return text_of(std::move(found), names);
}

// Two or all of the variables, cut into tiles of one size or padded to powers of two.
std::vector<std::vector<derived_variable>> tilings_of(const series& seen) {
  std::vector<std::vector<derived_variable>> tilings;
  for (unsigned chosen = 1; chosen < (1U << seen.variables.size()); ++chosen) {
    if (std::has_single_bit(chosen)) continue;
    const auto add = [&](const auto& derive) {
      std::vector<derived_variable>& tiling = tilings.emplace_back();
      for (std::size_t source = 0; source < seen.variables.size(); ++source) {
        if ((chosen >> source) % 2 == 1) tiling.push_back(derive(source));
      }
    };
    for (const std::int64_t tile : {2, 4, 8, 16, 32, 64})
      add([&](std::size_t source) { return tiles_of(seen, source, 0, tile); });
    add([&](std::size_t source) { return power_of_two_of(seen, source, 0); });
  }
  return tilings;
}

// As for a hash table, whose load sets the multiple.
std::vector<derived_variable> products_padded_to_powers_of_two(const series& seen) {
  monomial highest{};
  std::fill_n(highest.begin(), seen.variables.size(), 3);
  std::vector<derived_variable> all;
  for (const monomial& powers : monomials_up_to(highest, 3)) {
    if (degree_of(powers) == 0 || value_of(powers, seen.highest_point()) > 0x1p56L) continue;
    for (const std::int64_t multiple : {1, 3, 5}) {
      if (multiple == 1 && degree_of(powers) == 1) continue;  // it has been tried
      const auto value_at = [=](const point& at) {
        return round_up_pow2(multiple * std::llround(value_of(powers, at)));
      };
      all.push_back(
          {.source = 0,
           .text = "round_up_pow2(" + text_of({{{powers, multiple}}}, seen.variables) + ")",
           .value_at = value_at});
    }
  }
  return all;
}

// Tile sizes that give each sample the same count of tiles, so that no sample tells them apart.
struct tile_span {
  std::int64_t least = 0;
  std::int64_t most = 0;
};

// The spans of all tile sizes that give the largest sample at most `most_tiles` tiles.
std::vector<tile_span> tile_spans_of(const series& seen, std::size_t source, std::int64_t halo) {
  constexpr std::int64_t most_tiles = 64;
  const std::int64_t longest = seen.highest_point()[source] + halo;
  std::vector<tile_span> spans;
  for (std::int64_t tile = std::max<std::int64_t>(longest / most_tiles, 5); tile < longest;
       tile = spans.back().most + 1) {
    tile_span& span = spans.emplace_back(tile_span{tile, longest});
    for (const sample& each : seen.samples) {
      const std::int64_t length = each.at[source] + halo;
      if (const std::int64_t full = (length - 1) / tile; full > 0)
        span.most = std::min(span.most, (length - 1) / full);
    }
  }
  return spans;
}

// A round tile size is the likeliest. Otherwise the middle one is tried, which halves the span if
// it proves wrong. The smallest is added too, since it gives the most tiles and so errs high.
void add_formulas_in_span(std::vector<std::string>& found, const series& seen, std::size_t source,
                          std::int64_t halo, tile_span span) {
  const std::vector<std::int64_t> round = round_numbers_between(span.least, span.most);
  const std::int64_t likeliest = round.empty() ? (span.least + span.most) / 2 : round.front();
  for (const std::int64_t tile : {likeliest, span.least}) {
    const derived_variable tiles = tiles_of(seen, source, halo, tile);
    std::optional<std::string> text;
    for (int power = 1; power <= 3 && !text; ++power) text = with_factor(seen, tiles, 0, power);
    if (!text || !matches(*text, seen)) return;
    found.push_back(*std::move(text));
  }
}

}  // namespace

std::vector<std::string> polynomials_in_derived_variables(const series& seen) {
  std::vector<std::string> found;
  const bool has_little_information = seen.information() < least_information;
  const auto keep = [&](std::optional<std::string> text) {
    if (text && matches(*text, seen)) found.push_back(*std::move(text));
  };
  for (const derived_variable& derived : derived_variables_of(seen)) {
    if (has_little_information && derived.tile_size > 4) continue;
    if (seen.variables.size() <= derived.most_other_variables + 1)
      keep(with_replaced(seen, {derived}));
    for (const std::int64_t shift : {0, 1, 2, 4}) keep(with_factor(seen, derived, shift));
  }
  for (const derived_variable& padded : products_padded_to_powers_of_two(seen))
    keep(with_factor(seen, padded, 0));
  if (has_little_information) return found;
  for (const std::vector<derived_variable>& tiling : tilings_of(seen))
    keep(with_replaced(seen, tiling));
  return found;
}

std::vector<std::string> polynomials_in_any_tiles(const series& seen) {
  std::vector<std::string> found;
  // With a halo of 1 the count is "n / 300 + 1".
  for (const std::int64_t halo : {0, 1}) {
    for (std::size_t source = 0; source < seen.variables.size(); ++source) {
      for (const tile_span span : tile_spans_of(seen, source, halo))
        add_formulas_in_span(found, seen, source, halo, span);
    }
  }
  return found;
}

}  // namespace vramledger
