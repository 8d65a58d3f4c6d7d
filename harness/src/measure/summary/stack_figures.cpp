#include "measure/summary/stack_figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "common/base/hash.hpp"
#include "common/data/program.hpp"
#include "common/known/pools.hpp"
#include "measure/summary/turn_series.hpp"

namespace vramledger {
namespace {

// If the largest size comes up this many times, it is taken to be a cap.
constexpr std::ptrdiff_t times_at_a_cap = 4;
// The allowance above the highest size is twice its lead over the sixth highest: if those are 100
// and 90, it is 20. With normally distributed sizes, about one run in 40 exceeds that. Sizes that
// crowd below a bound get little.
constexpr std::size_t highs_in_the_lead = 6;

using step_highs = std::vector<turn_series::level>;

// The highest level in each period after the warm-up. A period is at least a step long, or a stack
// that allocates one block for each layer would seem to vary.
step_highs highs_after_warmup(const turn_series& series, const account_reader& reader) {
  const step_timeline& steps = reader.timeline();
  const auto calls_by = [&](std::size_t points) {
    const std::uint32_t bucket = steps.points[std::max<std::size_t>(points, 1) - 1].last_bucket;
    return static_cast<double>(reader.clock().count_by(clock_state::all_calls, bucket));
  };
  double since = static_cast<double>(reader.clock().calls()) / 4;
  double step = since / often;
  if (steps.windows) {
    since = calls_by(steps.windows->edges[0]);
    const std::size_t last = std::max<std::size_t>(steps.windows->edges[2], 1);
    step = (calls_by(last) - since) / static_cast<double>(2 * steps.windows->lengths[0]);
  }
  step_highs highs;
  turn_series::level high;
  for (const turn_series::stretch& each : series.stretches) {
    if (each.time <= since) continue;
    high = {std::max(high.blocks, each.most.blocks), std::max(high.bytes, each.most.bytes)};
    if (each.time - since < std::floor(step)) continue;
    highs.push_back(std::exchange(high, {}));
    since = each.time;
  }
  // The first may lack the start of its step.
  if (!highs.empty()) highs.erase(highs.begin());
  return highs;
}

// A lower bound of the number of different sizes, up to 64.
int count_of_sizes(const site_figures& site) {
  int most = 0;
  for (const turn_timeline* each : site.accounts.timelines)
    most = std::max(most, std::popcount(each->sizes_seen));
  return most;
}

// Fixed shapes have all appeared after a pass or two. Sizes that depend on the data keep appearing
// after the first quarter of the allocations.
bool keeps_getting_new_sizes(const site_figures& site) {
  constexpr int very_many_sizes = 40;
  return count_of_sizes(site) >= very_many_sizes ||
         std::ranges::any_of(site.accounts.timelines, [](const turn_timeline* each) {
           return 4 * each->made_at_new_size > each->blocks_made;
         });
}

// A buffer that is flushed at a fixed count always climbs equally high. Late frees do not.
bool has_uneven_maxima(const step_highs& highs) {
  std::set<double> maxima;
  for (std::size_t at = 1; at + 1 < highs.size(); ++at) {
    if (highs[at].blocks >= highs[at - 1].blocks && highs[at].blocks > highs[at + 1].blocks)
      maxima.insert(highs[at].blocks);
  }
  return maxima.size() > 1;
}

// `kept_swing` is how much the level between steps varied, or 0 if it ever fell to nothing.
// `rounding` is the most that a pool may have added to the sizes.
variation variation_of(const step_highs& highs, const site_figures& site, double kept_swing,
                       double rounding) {
  const auto differs_in_size = [](turn_series::level some, turn_series::level other) {
    return some.bytes * other.blocks != other.bytes * some.blocks;
  };
  const auto [fewest, most] = std::ranges::minmax(highs, {}, &turn_series::level::blocks);
  const auto [lowest, highest] = std::ranges::minmax(highs, {}, &turn_series::level::bytes);
  const bool is_one_batch = most.blocks < often && fewest.blocks == most.blocks;
  const bool has_several_sizes = count_of_sizes(site) > 1;
  // A single short batch may be hidden in the highs, but shows in the level between steps.
  const bool sizes_differ = std::ranges::adjacent_find(highs, differs_in_size) != highs.end() ||
                            (kept_swing > 0 && has_several_sizes);
  if (!sizes_differ || !(is_one_batch || keeps_getting_new_sizes(site)))
    return !has_several_sizes && has_uneven_maxima(highs) ? variation::lag : variation::none;
  // A pool's rounding adds a few sizes to fixed shapes, while varying data add many.
  constexpr int many_sizes = 32;
  const double swing = std::max(highest.bytes - lowest.bytes, is_one_batch ? kept_swing : 0);
  return fewest.blocks == most.blocks && swing <= rounding && count_of_sizes(site) < many_sizes
             ? variation::rounding
             : variation::input;
}

// A resized array grows by about the same from each high to the next. Sorted batches do not.
bool rises_evenly(const step_highs& highs) {
  std::vector<double> gains;
  for (std::size_t next = 1; next < highs.size(); ++next)
    gains.push_back(highs[next].bytes - highs[next - 1].bytes);
  return std::ranges::max(gains) <= 3 * std::ranges::min(gains);
}

// The share of a line's blocks that are still live when its next turn begins.
double share_carried(const turn_series& series, double most_blocks) {
  return std::max(series.stretches.back().fewest.blocks, 1.0) / most_blocks;
}

void add_variation(stack_figures& stack, const site_figures& site, const account_reader& reader) {
  const turn_series series = series_of(site.accounts.timelines);
  const step_highs highs = highs_after_warmup(series, reader);
  const bool is_resized = site.group.trend->kind == trend_kind::resized;
  if (highs.size() < several_blocks || (is_resized && rises_evenly(highs))) return;
  const double steady = site.group.bytes.or_zero(number::steady);
  const auto [lowest_low, highest_low] = reader.range_of_lows(site.accounts.sum);
  stack.varies = variation_of(highs, site, lowest_low > 0 ? highest_low - lowest_low : 0,
                              stack.large_blocks * pool_rounding);
  if (stack.varies <= variation::rounding) return;

  std::vector<double> sizes;
  for (const turn_series::level& each : highs) sizes.push_back(each.bytes);
  // With sorted batches each high is the largest of a whole stretch, so only the top two are used.
  const bool is_sorted =
      std::ranges::is_sorted(sizes) || std::ranges::is_sorted(sizes, std::greater{});
  std::ranges::sort(sizes, std::greater{});
  const double top = sizes.front();
  stack.swing = std::max(top - sizes.back(), highest_low - lowest_low);
  stack.early = std::clamp(stack.peak - top, 0.0, stack.swing);
  // The warm-up's batches are samples too, and one of them may be the highest.
  if (stack.early > 0) sizes.insert(sizes.begin(), top + stack.early);
  const double lead =
      sizes.front() - sizes[std::min(is_sorted ? 2 : highs_in_the_lead, sizes.size()) - 1];
  double beyond_top = stack.early + std::min(2 * lead, stack.swing + stack.early);
  if (std::ranges::count(sizes, top) >= times_at_a_cap) beyond_top = 0;
  if (stack.varies == variation::lag) beyond_top = stack.swing;
  stack.spread = std::max(0.0, top + beyond_top - stack.peak);
  if (stack.varies == variation::lag || is_resized) {
    stack.carried = stack.spread;
  } else if (steady > 0) {
    const double kept = (top + stack.early) * share_carried(series, highs.back().blocks);
    stack.carried = std::ceil(std::max(kept, highest_low) - steady);
  }
}

// How many threads are at one stack together is a matter of chance. If each of 4 has held up to
// 3 MiB there, and they held 7 MiB at once, then another run may have 5 MiB more.
void add_overlap(stack_figures& stack, site_figures& site, const clock_state& clock) {
  block_group& group = site.group;
  if (is_a_leak(group.trend) || group.blocks_made <= group.most_blocks) return;
  const bool serves_requests = clock.load_began > 0 && is_within(group.range, load_range);
  std::uint64_t threads = 0;
  double thread_peak = 0;
  for (const turn_timeline* each : site.accounts.timelines) {
    threads |= each->threads;
    thread_peak += static_cast<double>(each->thread_peak);
    if (serves_requests)
      group.largest_block = std::max(group.largest_block, static_cast<double>(each->largest_block));
  }
  if (std::popcount(threads) < 2) return;
  stack.thread_peak = std::min(thread_peak, stack.peak);
  stack.overlap = std::max(0.0, std::popcount(threads) * stack.thread_peak - stack.peak);
}

}  // namespace

void add_stack_figures(site_figures& site, const account_reader& reader) {
  block_group& group = site.group;
  if (!counts_bytes(group.measure) || !is_exact(group.measure) || group.role == block_role::pool)
    return;
  std::uint64_t hash = stable_hash("");
  for (const stack_line& frame : group.site.stack) hash = stable_hash(frame.function + "\n", hash);
  stack_figures stack{.id = fmt::format("{:08x}", hash >> 32),
                      .peak = group.bytes.or_zero(number::peak),
                      .site = std::make_shared<call_site>(group.site)};
  // A scope has no trends, and counts tensors as `allocated`.
  if (group.measure == gauge::pooled || !group.trend) {
    stack.large_blocks = std::min(static_cast<double>(group.most_blocks),
                                  std::floor(stack.peak / (pool_rounding + 1)));
  }
  // A line whose blocks pile up is allowed a rate or a count instead.
  if (group.trend &&
      (group.trend->kind == trend_kind::level || group.trend->kind == trend_kind::resized))
    add_variation(stack, site, reader);
  add_overlap(stack, site, reader.clock());
  group.stacks = {std::move(stack)};
}

}  // namespace vramledger
