#include "predict/recording/size_plan.hpp"

#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "script/language/recipe_reader.hpp"

namespace vramledger {
namespace {

// By the number of params: enough for a quartic in one or two, or a cubic in three, and a check.
constexpr std::array<std::size_t, 4> runs_wanted{1, 7, 16, 24};
constexpr std::size_t spares_wanted = 500;

std::int64_t value_at_index(const param_choice& param, std::int64_t index) {
  return param.listed.empty() ? param.least + index * param.stride : param.listed[index];
}

// Values from the largest down to the smallest. Equal steps would hide rounding, so each value is
// moved a little, and every other one is odd.
std::vector<std::int64_t> spread_over(const param_choice& param, std::size_t runs,
                                      std::mt19937_64& random) {
  const std::int64_t last = count_of_values(param) - 1;
  const auto gaps = static_cast<std::int64_t>(runs) - 1;
  std::vector<std::int64_t> values;
  for (std::int64_t level = gaps; level >= 0; --level) {
    std::int64_t index = last <= gaps ? last - (gaps - level) % (last + 1) : last * level / gaps;
    if (const std::int64_t room = last / gaps / 2; room > 1 && level > 0 && level < gaps) {
      index -= static_cast<std::int64_t>(random() % room);
      if (value_at_index(param, index) % 2 != level % 2) ++index;
    }
    values.push_back(value_at_index(param, index));
  }
  return values;
}

// std::shuffle differs between standard libraries, and a plan must not.
void shuffle_after_first(std::vector<std::int64_t>& values, std::mt19937_64& random) {
  for (std::size_t index = values.size() - 1; index > 1; --index)
    std::swap(values[index], values[1 + random() % index]);
}

}  // namespace

std::vector<param_values> size_plan::corners() const {
  std::vector<param_values> sizes;
  for (unsigned at_most = 0; at_most < (1U << params.size()); ++at_most) {
    param_values& size = sizes.emplace_back();
    for (std::size_t param = 0; param < params.size(); ++param)
      size[params[param].name] =
          (at_most >> param) % 2 == 1 ? params[param].most : params[param].least;
  }
  return sizes;
}

std::vector<param_values> size_plan::along_each_param() const {
  std::vector<param_values> sizes;
  for (const param_values& end : {corners().back(), corners().front()}) {
    for (const param_choice& param : params) {
      for (const std::int64_t percent : {12, 30, 55, 80})
        sizes.emplace_back(end)[param.name] =
            value_at_index(param, count_of_values(param) * percent / 100);
    }
  }
  return sizes;
}

bool size_plan::has_run(const param_values& size) const {
  return std::ranges::count(initial, size) + std::ranges::count(extra, size) > 0;
}

param_values size_plan::size_at(const point& at) const {
  param_values size;
  for (std::size_t param = 0; param < params.size(); ++param) size[params[param].name] = at[param];
  return size;
}

std::array<std::int64_t, 2> values_around(std::int64_t value, const param_choice& param) {
  const std::int64_t above =
      param.listed.empty() ? (value - param.least) / param.stride + 1
                           : std::ranges::upper_bound(param.listed, value) - param.listed.begin();
  return {value_at_index(param, above - 1), value_at_index(param, above)};
}

point point_of(const param_values& size) {
  point at;
  for (const auto& [name, value] : size) at.push_back(value);
  return at;
}

size_plan plan_sizes(std::vector<param_choice> params) {
  std::ranges::sort(params, {}, &param_choice::name);
  std::size_t runs = runs_wanted.at(params.size());
  for (const param_choice& param : params) runs = std::max(runs, param.listed.size());
  std::mt19937_64 random(1);
  std::vector<param_values> sizes(runs);
  for (const param_choice& param : params) {
    std::vector<std::int64_t> values = spread_over(param, runs, random);
    if (&param != params.data()) shuffle_after_first(values, random);
    for (std::size_t run = 0; run < runs; ++run) sizes[run][param.name] = values[run];
  }
  // Predictions of larger sizes depend most on the largest run, so its neighbour is the first
  // check.
  param_values& neighbour = sizes.emplace_back();
  for (const param_choice& param : params)
    neighbour[param.name] = value_at_index(param, count_of_values(param) - 2);
  for (std::size_t spare = 0; spare < spares_wanted; ++spare) {
    param_values& size = sizes.emplace_back();
    for (const param_choice& param : params) {
      // Small values are favoured: the initial runs have few of them, and they lie below any cap.
      const std::uint64_t bound = 1 + random() % count_of_values(param);
      size[param.name] = value_at_index(
          param, static_cast<std::int64_t>(spare % 2 == 0 ? random() % bound : bound - 1));
    }
  }
  size_plan plan{std::move(params)};
  std::set<param_values> seen;
  for (param_values& size : sizes) {
    if (seen.insert(size).second)
      (plan.initial.size() < runs ? plan.initial : plan.spare).push_back(std::move(size));
  }
  return plan;
}

}  // namespace vramledger
