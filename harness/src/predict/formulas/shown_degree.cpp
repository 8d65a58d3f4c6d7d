#include "predict/formulas/shown_degree.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "predict/formulas/polynomial.hpp"

namespace vramledger {
namespace {

// A slope slightly above a whole degree must not count as the next degree: (n - 8) * (n - 8) may
// have a slope of 2.03, and n * log(n) one of 1.17.
constexpr double least_slope_error = 0.04;
constexpr double most_slope_error = 0.15;

// The slope on logarithmic axes, less its uncertainty. 0 with fewer than two points.
double lower_slope_of(std::vector<line_point> points) {
  std::erase_if(points, [](const line_point& each) { return each.at <= 0 || each.value <= 0; });
  const auto count = static_cast<double>(points.size());
  if (count < 2) return 0;
  line_point mean;
  for (line_point& each : points) {
    each = {std::log(each.at), std::log(each.value)};
    mean = {mean.at + each.at / count, mean.value + each.value / count};
  }
  double sum_xx = 0;
  double sum_xy = 0;
  double sum_yy = 0;
  for (const line_point& each : points) {
    sum_xx += std::pow(each.at - mean.at, 2);
    sum_xy += (each.at - mean.at) * (each.value - mean.value);
    sum_yy += std::pow(each.value - mean.value, 2);
  }
  const double slope = sum_xy / sum_xx;
  const double scatter = std::max(sum_yy - slope * sum_xy, 0.0) / std::max(count - 2, 1.0);
  return slope - std::clamp(2 * std::sqrt(scatter / sum_xx), least_slope_error, most_slope_error);
}

// The last third lies above the first, which noise about one level seldom does.
bool is_rising(std::span<const line_point> line) {
  if (line.size() < 2) return false;
  const std::size_t third = (line.size() + 2) / 3;
  const double early = std::ranges::max(line.first(third), {}, &line_point::value).value;
  const auto [low, high] = std::ranges::minmax(line.last(third), {}, &line_point::value);
  return low.value >= early && high.value > early;
}

// The slope between the last two points, if the last three lie on a smooth curve or the two follow
// a fall. Otherwise 0.
double slope_at_the_end_of(const std::vector<line_point>& line) {
  if (line.size() < 3) return 0;
  const double before = lower_slope_of({line.end() - 3, line.end() - 1});
  const double last = lower_slope_of({line.end() - 2, line.end()});
  const bool follows_a_fall = line.end()[-2].value < line.end()[-3].value / 2;
  return follows_a_fall || std::abs(last - before) <= last / 8 ? last : 0;
}

std::vector<line_point> line_through(const point& end, std::size_t variable, const series& seen) {
  std::vector<line_point> line;
  for (const sample& each : seen.samples) {
    point moved = each.at;
    moved[variable] = end[variable];
    if (moved == end)
      line.push_back({static_cast<double>(each.at[variable]), static_cast<double>(each.value)});
  }
  std::ranges::sort(line, {}, &line_point::at);
  return line;
}

}  // namespace

std::array<std::vector<line_point>, 2> lines_along(std::size_t variable, const series& seen) {
  return {line_through(seen.highest_point(), variable, seen),
          line_through(seen.lowest_point(), variable, seen)};
}

int highest_degree_shown_by(const std::vector<line_point>& line) {
  std::set<double> values;
  for (const line_point& each : line) values.insert(each.value);
  return std::clamp(static_cast<int>(values.size()) - 1, 1, highest_power);
}

int degree_of_rise(const std::vector<line_point>& line) {
  if (!is_rising(line)) return 0;
  const double least = std::ranges::min(line, {}, &line_point::value).value;
  const double start = line.front().at;
  int degree = 1;
  for (; degree < highest_degree_shown_by(line); ++degree) {
    std::vector<line_point> rises;
    for (const line_point& each : line) {
      // Near the start, noise is most of the rise.
      if (each.at - start >= (line.back().at - start) / 16)
        rises.push_back({std::pow(each.at, degree) - std::pow(start, degree), each.value - least});
    }
    if (lower_slope_of(std::move(rises)) <= 1) break;
  }
  return degree;
}

int steepest_degree_of(const std::vector<line_point>& line) {
  const double slope =
      std::max(is_rising(line) ? lower_slope_of(line) : 0, slope_at_the_end_of(line));
  return std::clamp(static_cast<int>(std::ceil(slope)), degree_of_rise(line),
                    highest_degree_shown_by(line));
}

}  // namespace vramledger
