#include "measure/summary/account_figures.hpp"

#include <algorithm>

#include "common/support/text.hpp"

namespace vramledger {
namespace {

using point_levels = std::vector<std::int64_t>;

// A leak rises at most points, or at least `often`. Workspaces that come late rise a few times.
bool rises_unevenly(const point_levels& lows, const growth_windows& windows) {
  std::size_t rises = 0;
  for (std::size_t point = windows.edges[0] + 1; point < windows.edges[3]; ++point) {
    if (lows[point] > lows[point - 1]) ++rises;
  }
  return rises < often && 2 * rises < windows.edges[3] - windows.edges[0];
}

double lowest_between(const point_levels& lows, std::size_t first, std::size_t end) {
  first = std::min(first, lows.size() - 1);
  return static_cast<double>(
      *std::min_element(lows.begin() + first, lows.begin() + std::max(end, first + 1)));
}

// A single late allocation in several parts may straddle the edge between the first two windows. It
// must not count as a rise in both.
bool rises_only_around_an_edge(const point_levels& lows, const growth_windows& windows,
                               const std::array<double, 3>& lowest) {
  if (!windows.uncertain_edge) return false;
  const auto [before, after] = *windows.uncertain_edge;
  return lowest_between(lows, before, windows.edges[1]) <= lowest[0] &&
         lowest_between(lows, after, windows.edges[2]) >= lowest[2];
}

// Growth needs the lowest level to rise from each of three windows to the next, and is the smaller
// rise per step. With windows of 10 steps, lows of 100, 120 and 150 give a growth of 2. Lows of
// 100, 100 and 150 give no growth, and a late rise of 50.
void apply_growth_rule(const point_levels& lows, const growth_windows& windows, figures& result) {
  std::array<double, 3> lowest{};
  for (std::size_t window = 0; window < lowest.size(); ++window)
    lowest[window] = lowest_between(lows, windows.edges[window], windows.edges[window + 1]);
  const bool rises_once = rises_only_around_an_edge(lows, windows, lowest);
  const double first_rise = rises_once ? 0 : lowest[1] - lowest[0];
  const double second_rise = lowest[2] - lowest[0] - first_rise;
  const double growth = std::min(first_rise / static_cast<double>(windows.lengths[0]),
                                 second_rise / static_cast<double>(windows.lengths[1]));
  result[number::steady] = lowest[2];
  result[number::growth] = std::max(0.0, growth);
  if (growth > 0) {
    result.uneven = rises_unevenly(lows, windows);
  } else {
    result.late_rise =
        std::max(0.0, std::min(std::max(first_rise, second_rise), lowest[2] - lowest[0]));
  }
}

}  // namespace

point_levels account_reader::lows_of(const account& source) const {
  const clock_state& clock = state_.clock;
  point_levels lows;
  std::uint32_t bucket = timeline_.first_bucket;
  for (const step_timeline::point& point : timeline_.points) {
    std::int64_t lowest = INT64_MAX;
    for (; bucket <= point.last_bucket; ++bucket) {
      if (clock.has_step_end(bucket)) {
        lowest = std::min(lowest, source.lows[bucket]);
      } else if (timeline_.row != clock_state::marked_steps) {
        lowest = std::min(lowest, bucket == clock.current ? source.floor : source.lows[bucket]);
      }
    }
    lows.push_back(lowest);
  }
  return lows;
}

point_levels account_reader::highs_of(const bucket_levels& highs) const {
  point_levels by_point;
  std::uint32_t first = timeline_.first_bucket;
  for (const step_timeline::point& point : timeline_.points) {
    by_point.push_back(*std::max_element(&highs[first], &highs[point.last_bucket] + 1));
    first = point.last_bucket + 1;
  }
  return by_point;
}

figures account_reader::figures_of(const account& source) const {
  const point_levels lows = timeline_.steps > 0 ? lows_of(source) : point_levels{};
  figures result;
  if (state_.setup_taken != 0) result[number::setup] = static_cast<double>(source.setup);
  // A kernel does not show where its step begins, so the setup is what stays through the first one.
  if (timeline_.kernel && !lows.empty()) result[number::setup] = static_cast<double>(lows[0]);
  // A net figure's peak is taken only when it falls, so its present level may be higher.
  result[number::peak] = static_cast<double>(
      source.kind == account_kind::sum ? std::max(source.peak, source.level) : source.peak);
  result[number::left] = static_cast<double>(source.level) + static_cast<double>(source.reclaimed);
  if (timeline_.windows) apply_growth_rule(lows, *timeline_.windows, result);
  return result;
}

level_bounds account_reader::range_of_lows(const account& source) const {
  if (!timeline_.windows) return {};
  const point_levels lows = lows_of(source);
  const auto [lowest, highest] = std::minmax_element(lows.begin() + timeline_.windows->edges[0],
                                                     lows.begin() + timeline_.windows->edges[3]);
  return {static_cast<double>(*lowest), static_cast<double>(*highest)};
}

block_group account_reader::group_of(const account& site, const std::string& range) const {
  const std::string name =
      stored_form_of(is_overhead(site.role) ? title_of(site.role) : state_.texts[site.name]);
  return {.range = range,
          .name = site.role == block_role::pool ? group_name_of_pool(name) : name,
          .place = stored_form_of(state_.texts[site.place]),
          .measure = site.measure,
          .role = site.role,
          .suppressed = site.suppressed != 0,
          .bytes = figures_of(site),
          .at_peak = static_cast<double>(site.at_gauge_peak),
          .blocks_left = site.blocks,
          .most_blocks = site.most_blocks,
          .block_bytes = site.block_bytes,
          .blocks_made = site.blocks_made};
}

figure account_reader::step_peak_of(const bucket_levels& highs) const {
  if (!timeline_.windows) return std::nullopt;
  const point_levels by_point = highs_of(highs);
  // The last bucket of marked steps stays open into the teardown.
  const std::size_t end = timeline_.windows->edges[3] - (timeline_.kernel ? 0 : 1);
  return static_cast<double>(
      *std::max_element(by_point.begin() + timeline_.windows->edges[0], by_point.begin() + end));
}

std::vector<timeline_point> account_reader::timeline_of(const device_state& device,
                                                        gauge measure) const {
  const point_levels lows = lows_of(state_.accounts[device.totals[index_of(measure)]]);
  const point_levels highs = highs_of(device.highs[index_of(measure)]);
  std::vector<timeline_point> points;
  for (std::size_t index = 0; index < lows.size(); ++index) {
    const bool is_like_latest =
        !points.empty() && points.back().low == lows[index] && points.back().high == highs[index];
    if (is_like_latest) points.pop_back();
    points.push_back(
        {.steps = timeline_.points[index].steps, .low = lows[index], .high = highs[index]});
  }
  return points;
}

}  // namespace vramledger
