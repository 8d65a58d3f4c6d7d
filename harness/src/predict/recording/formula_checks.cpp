#include "predict/recording/formula_checks.hpp"

#include <algorithm>

#include "common/support/text.hpp"
#include "predict/formulas/jumps.hpp"

namespace vramledger {

std::optional<series> without_validation_runs(const series& seen, const size_plan& plan) {
  series before = seen;
  std::size_t left_out = 0;
  for (std::size_t run = plan.extra.size(); run-- > 0 && left_out < validation_runs;) {
    const point size = point_of(plan.extra[run]);
    const auto is_of_that_run = [&](const sample& each) {
      return std::equal(size.begin(), size.end(), each.at.begin());
    };
    if (std::erase_if(before.samples, is_of_that_run) > 0) ++left_out;
  }
  return left_out == validation_runs && !before.samples.empty() ? std::optional(before)
                                                                : std::nullopt;
}

std::vector<param_values> validation_sizes_for(const series& seen, const size_plan& plan) {
  const point low = seen.lowest_point();
  const point high = seen.highest_point();
  std::vector<param_values> sizes;
  for (const param_values& size : plan.spare) {
    const point at = point_of(size);
    if (std::equal(at.begin(), at.end(), low.begin(), std::greater_equal{}) &&
        std::equal(at.begin(), at.end(), high.begin(), std::less_equal{}))
      sizes.push_back(size);
    if (sizes.size() == validation_runs) break;
  }
  return sizes;
}

// It also tries the other params at their smallest, since a jump in `m` may really be one in `m *
// n`.
std::vector<param_values> sizes_at_a_jump(const std::string& formula, const series& seen,
                                          const size_plan& plan) {
  const point low = seen.lowest_point();
  const point high = seen.highest_point();
  std::vector<param_values> sizes;
  for (const point& others : {high, low}) {
    for (std::size_t param = 0; param < plan.params.size() && sizes.empty(); ++param) {
      const auto jumps = jumps_of(formula, seen.variables, others, param, low[param], high[param]);
      if (jumps.empty()) continue;
      point at = others;
      for (const std::int64_t value : values_around(jumps.back(), plan.params[param])) {
        at[param] = value;
        if (!plan.has_run(plan.size_at(at))) sizes.push_back(plan.size_at(at));
      }
    }
  }
  return sizes;
}

bool has_a_single_jump(const std::string& formula, const series& seen, const size_plan& plan) {
  const point low = seen.lowest_point();
  const point high = seen.highest_point();
  for (std::size_t param = 0; param < plan.params.size(); ++param) {
    if (jumps_of(formula, seen.variables, high, param, low[param], high[param]).size() == 1)
      return true;
  }
  return false;
}

std::vector<param_values> deciding_sizes(const std::vector<std::string>& formulas,
                                         const series& seen, const size_plan& plan) {
  constexpr std::size_t most_sizes_weighed = 200;
  if (formulas.size() < 2 || seen.variables.size() != plan.params.size()) return {};
  std::vector<param_values> best;
  std::ptrdiff_t most = 0;
  for (const param_values& size : first_of(plan.spare, most_sizes_weighed)) {
    const point at = point_of(size);
    const std::optional<std::int64_t> chosen = evaluate(formulas.front(), seen.variables, at);
    const std::ptrdiff_t differing = std::ranges::count_if(formulas, [&](const std::string& each) {
      return evaluate(each, seen.variables, at) != chosen;
    });
    if (differing <= most) continue;
    most = differing;
    best = {size};
  }
  return best;
}

const std::string& highest_at_large_sizes(const std::vector<std::string>& formulas,
                                          const series& seen) {
  // Sums over many sizes, so that a padded formula is not highest just because one size suits it.
  const auto height_of = [&](const std::string& formula) {
    double sum = 0;
    for (std::int64_t factor = 21; factor < 64; factor += 2) {
      point at = seen.highest_point();
      for (std::int64_t& value : at) value = value * factor + value * factor / 7;
      sum += static_cast<double>(evaluate(formula, seen.variables, at).value_or(0));
    }
    return sum;
  };
  if (formulas.size() == 1) return formulas.front();
  const std::string& highest = *std::ranges::max_element(formulas, {}, height_of);
  return height_of(highest) > 1.001 * height_of(formulas.front()) ? highest : formulas.front();
}

}  // namespace vramledger
