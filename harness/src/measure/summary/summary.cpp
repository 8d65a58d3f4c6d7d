#include "measure/summary/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/support/text.hpp"
#include "ledger/cut_schedule.hpp"
#include "measure/summary/account_figures.hpp"
#include "measure/summary/keepers.hpp"
#include "measure/summary/line_trends.hpp"
#include "measure/summary/own_pools.hpp"
#include "measure/summary/pool_figures.hpp"
#include "measure/summary/site_figures.hpp"
#include "measure/summary/stack_figures.hpp"
#include "measure/summary/total_growth.hpp"

namespace vramledger {
namespace {

bool is_empty(const block_group& group) {
  const auto is_zero = [](const figure& value) { return value.value_or(0) == 0; };
  return group.at_peak == 0 && std::ranges::all_of(group.bytes.values, is_zero);
}

void add_gauges(measurement& result, const ledger_state& state, const device_state& device,
                const account_reader& reader) {
  const auto figures_of_total = [&](account_id whole, account_id without_pools) {
    figures all = reader.figures_of(state.accounts[whole]);
    if (!result.sets_pools_aside || without_pools == no_account) return all;
    return with_whole_peak(reader.figures_of(state.accounts[without_pools]), all);
  };
  for (const gauge measure : all_gauges) {
    if (!device.knows(measure) || (measure == gauge::pooled && has_unbalanced_pool(state)))
      continue;
    const std::size_t net = device_state::net_index_of(measure);
    figures& values = result.gauges[measure];
    values = figures_of_total(device.totals[index_of(measure)], device.totals[net]);
    if (!counts_bytes(measure)) continue;
    values[number::step_peak] =
        reader.step_peak_of(device.highs[result.sets_pools_aside ? net : index_of(measure)]);
    // Even a program that takes nothing gets a chart.
    const bool is_charted = values.whole_peak() > 0 ||
                            (measure == gauge::allocated && state.clock.counts_launches != 0);
    std::vector<timeline_point> points = reader.timeline_of(device, measure);
    if (is_charted && !points.empty()) result.timeline[measure] = std::move(points);
  }
  result.taken_exact = figures_of_total(device.taken_exact, device.net_taken_exact);
  if (device.knows(gauge::measured)) {
    result.taken_measured = figures_of_total(device.taken_measured, device.net_taken_measured);
    result.context = static_cast<double>(device.context_bytes);
  }
}

void add_ranges_and_blocks(measurement& result, const ledger_state& state, device_id device,
                           const joined_ranges& ranges, const account_reader& reader,
                           const summary_options& options) {
  std::vector<site_figures> sites;
  for (joined_account& each : join_accounts(state, ranges, device)) {
    if (!result[each.sum.measure].known()) continue;
    range_figures& range = result.ranges[each.range];
    if (each.sum.kind != account_kind::site) {
      range.gauges[each.sum.measure] = reader.figures_of(each.sum);
    } else {
      block_group group = reader.group_of(each.sum, range.path);
      sites.push_back({std::move(each), std::move(group)});
    }
  }
  const bool follows_turns = state.timelines.size() > 0;
  const pile_finder piles(
      state.clock, reader.timeline(),
      {.frees_all_at_exit = options.runs_python, .has_no_loop = options.has_no_loop});
  if (options.namer != nullptr) {
    name_sites(sites, *options.namer, piles);
    find_own_pools(sites, *options.namer, result.steps);
    for (site_figures& site : sites) add_stack_figures(site, reader);
    join_stacks_of_each_line(sites, reader);
  }
  if (follows_turns) {
    add_trends(sites, piles, reader);
    add_keepers(sites, state);
    if (result.sets_pools_aside) add_trends_of_pools(result, sites, piles, reader);
    explain_growth_of_totals(result, sites, state, device, reader.timeline());
  } else {
    join_leaks_across_ranges(sites, piles, reader);
  }
  for (site_figures& site : sites) {
    merge_stacks(site.group.stacks);
    if (!is_empty(site.group)) result.blocks.push_back(std::move(site.group));
  }
}

// How much wider the widest bucket in the later half of the steps is than usual, in steps.
std::int64_t window_error_of(const step_timeline& timeline) {
  if (!timeline.windows) return 0;
  std::int64_t reached = timeline.steps / 2;
  std::int64_t widest = 1;
  for (const step_timeline::point& point : timeline.points) {
    widest = std::max(widest, point.steps - reached);
    reached = std::max(reached, point.steps);
  }
  // Any long loop has cuts this far apart, at the same steps in every run, which is no error.
  const std::int64_t usual =
      std::max<std::int64_t>(timeline.steps / (cut_schedule::most_step_cuts / 2), 1);
  return std::max({widest, timeline.steps - reached, usual}) - usual;
}

// Orders paths with the slash before all other characters, so that each range is followed at once
// by its descendants: "a", "a/b", "a b".
bool comes_before(const range_figures& left, const range_figures& right) {
  const auto [in_left, in_right] = std::ranges::mismatch(left.path, right.path);
  if (in_right == right.path.end() || in_left == left.path.end())
    return in_right != right.path.end();
  const auto rank_of = [](char letter) {
    return letter == '/' ? -1 : static_cast<unsigned char>(letter);
  };
  return rank_of(*in_left) < rank_of(*in_right);
}

}  // namespace

measurement summarize(const ledger_state& state, const range_table& ranges,
                      std::optional<device_id> device, const summary_options& options) {
  const step_timeline timeline =
      options.steps ? *options.steps : timeline_of(state.clock, options.search);
  measurement result{.steps = timeline.steps,
                     .kernel = timeline.kernel,
                     .warmup = timeline.warmup,
                     .window = timeline.windows ? timeline.windows->lengths[0] : 0,
                     .window_error = window_error_of(timeline)};
  const joined_ranges joined = join_ranges(ranges);
  for (const joined_ranges::range& range : joined.ranges)
    result.ranges.push_back(
        {.path = range.path, .calls = range.calls, .belongs_to_library = range.belongs_to_library});
  if (device) {
    const account_reader reader(state, timeline);
    add_pools(result, state, *device);
    add_gauges(result, state, state.devices[*device], reader);
    add_ranges_and_blocks(result, state, *device, joined, reader, options);
    if (state.refused.happened != 0 && state.refused.device == *device) {
      result.refused = {static_cast<double>(state.refused.bytes)};
      if (options.namer != nullptr)
        result.refused->site = options.namer->site_of(state.refused.stack);
    }
  }
  result.ranges.erase(result.ranges.begin());  // the root, whose figures are the gauges
  std::ranges::sort(result.ranges, comes_before);
  return result;
}

void add_shortage_faults(measured_run& run, const shortages& ran_out) {
  if (ran_out.of_live_blocks != 0) {
    cut_short(run, fmt::format("events were lost: more than the limit of {} blocks were live. Run "
                               "fewer steps",
                               limits::live_blocks));
  }
  if (ran_out.of_terms != 0) {
    cut_short(run, fmt::format("the program counted more than the limit of {} terms. Sum some of "
                               "them into one",
                               limits::counted_terms));
  }
  if (ran_out.of_ranges != 0) {
    add_fault(run, fmt::format("the ranges passed their limit of {} paths, {} deep, so blocks in "
                               "later ones count in their parents and their peaks are not gated. "
                               "Check that every push has a pop, and use fewer names",
                               limits::ranges, limits::nesting));
  }
  if (ran_out.of_accounts != 0) {
    add_fault(run, fmt::format("the ranges, labels and call sites passed their limit of {} figures "
                               "or {} of names, so later blocks count in the totals alone. Use "
                               "fewer ranges or labels",
                               limits::accounts, format_bytes(std::int64_t{limits::text_bytes})));
  }
}

}  // namespace vramledger
