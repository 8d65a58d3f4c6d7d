#include "summary/account_figures.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace vramledger {
namespace {

// Late workspaces rise a few times. A leak rises in most buckets, or at any rate often.
bool rises_unevenly(const bucket_levels& lows, const growth_windows& windows) {
  constexpr std::uint32_t often = 8;
  std::uint32_t rises = 0;
  for (std::uint32_t bucket = windows.edges[0] + 1; bucket < windows.edges[3]; ++bucket) {
    if (lows[bucket] > lows[bucket - 1]) ++rises;
  }
  return rises < often && 2 * rises < windows.edges[3] - windows.edges[0];
}

double lowest_between(const bucket_levels& lows, std::uint32_t first, std::uint32_t end) {
  return static_cast<double>(
      *std::min_element(lows.begin() + first, lows.begin() + std::max(end, first + 1)));
}

// One late allocation in several parts would otherwise count as a rise in each of two windows.
bool rises_only_around_an_edge(const bucket_levels& lows, const growth_windows& windows,
                               const std::array<double, 3>& lowest) {
  if (!windows.blurred) return false;
  const auto [before, after] = *windows.blurred;
  return lowest_between(lows, before, windows.edges[1]) <= lowest[0] &&
         lowest_between(lows, after, windows.edges[2]) >= lowest[2];
}

void apply_growth_rule(const bucket_levels& lows, const growth_windows& windows, figures& result) {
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

figures account_reader::figures_of(const account& source) const {
  figures result;
  if (state_.setup_taken != 0) result[number::setup] = static_cast<double>(source.setup);
  // Nothing tells where a kernel's step opens, so this is what stays through the first whole one.
  if (history_.kernel && history_.first_bucket < history_.end_bucket)
    result[number::setup] = static_cast<double>(source.lows[history_.first_bucket]);
  // A net figure's peak is taken only when it falls.
  result[number::peak] = static_cast<double>(
      source.kind == account_kind::sum ? std::max(source.peak, source.level) : source.peak);
  result[number::left] = static_cast<double>(source.level) + static_cast<double>(source.reclaimed);
  if (history_.windows) apply_growth_rule(source.lows, *history_.windows, result);
  return result;
}

block_group account_reader::group_of(const account& site, const std::string& range) const {
  return {.range = range,
          .name = stored_form_of(is_overhead(site.role) ? title_of(site.role)
                                                        : state_.texts[site.name]),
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
  if (!history_.windows) return std::nullopt;
  // The last bucket of marked steps stays open through the teardown.
  const std::uint32_t end = history_.windows->edges[3] - (history_.kernel ? 0 : 1);
  return static_cast<double>(
      *std::max_element(highs.begin() + history_.windows->edges[0], highs.begin() + end));
}

bool account_reader::piles_up(const account& site) const {
  if (!history_.windows) return false;
  const bucket_levels& times = history_.kernel
                                   ? state_.launches.kernels[launch_history::all_calls].launches_by
                                   : history_.ends;
  return site.most_blocks_at >= times[history_.windows->edges[1] - 1];
}

bool account_reader::wavers(const account& site) const {
  if (!history_.windows) return false;
  const auto [first, second, third, end] = history_.windows->edges;
  return !std::is_sorted(site.lows.begin() + first, site.lows.begin() + end);
}

std::vector<timeline_point> account_reader::timeline_of(const device_state& device,
                                                        gauge measure) const {
  const account& total = state_.accounts[device.totals[index_of(measure)]];
  std::vector<timeline_point> points;
  for (std::uint32_t bucket = history_.first_bucket; bucket < history_.end_bucket; ++bucket) {
    const bool is_open = state_.launches.is_kept != 0 && bucket == state_.clock.current;
    timeline_point point{history_.ends[bucket], is_open ? total.floor : total.lows[bucket],
                         device.highs[index_of(measure)][bucket]};
    const auto is_like_latest = [&] {
      return points.back().low == point.low && points.back().high == point.high;
    };
    if (!points.empty() && points.back().steps == point.steps) {  // a step with several buckets
      point.low = std::min(point.low, points.back().low);
      point.high = std::max(point.high, points.back().high);
      points.pop_back();
    }
    if (!points.empty() && is_like_latest()) points.pop_back();
    points.push_back(point);
  }
  return points;
}

}  // namespace vramledger
