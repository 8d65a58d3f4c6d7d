#include "summary/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "data/step_swing.hpp"
#include "summary/account_figures.hpp"
#include "summary/joined_accounts.hpp"
#include "summary/pool_figures.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

// A site's account beside its figures.
struct site_figures {
  account sum;
  block_group group;
};

bool is_empty(const block_group& group) {
  const auto is_zero = [](const figure& value) { return value.value_or(0) == 0; };
  return group.at_peak == 0 && std::ranges::all_of(group.bytes.values, is_zero);
}

void add_gauges(measurement& result, const ledger_state& state, const device_state& device,
                const account_reader& reader) {
  for (const gauge measure : all_gauges) {
    if (!device.knows(measure)) continue;
    figures& values = result.gauges[measure];
    values = reader.figures_of(state.accounts[device.totals[index_of(measure)]]);
    if (!counts_bytes(measure)) continue;
    values[number::step_peak] = reader.step_peak_of(device.highs[index_of(measure)]);
    // Even a program that takes nothing gets a chart.
    const bool is_charted =
        values[number::peak] > 0 || (measure == gauge::allocated && state.launches.is_kept != 0);
    std::vector<timeline_point> points = reader.timeline_of(device, measure);
    if (is_charted && !points.empty()) result.timeline[measure] = std::move(points);
  }
  result.taken_exact = reader.figures_of(state.accounts[device.taken_exact]);
  if (device.knows(gauge::measured)) {
    result.taken_measured = reader.figures_of(state.accounts[device.taken_measured]);
    result.context = static_cast<double>(device.context_bytes);
  }
}

block_habit habit_of(const block_group& group) {
  using enum block_habit::fate;
  const bool has_steps = group.bytes[number::growth].has_value();
  if (has_steps ? group.bytes[number::growth] > 0 : group.blocks_left > 1)
    return {group.block_bytes, grows};
  const bool is_kept = has_steps ? group.bytes[number::steady] > 0 : group.blocks_made == 1;
  return {group.block_bytes, is_kept ? stays : temporary};
}

void name_sites(std::vector<site_figures>& sites, stack_namer& namer) {
  std::vector<stack_namer::stack_use> uses;
  for (const auto& [sum, group] : sites) {
    if (is_exact(sum.measure)) uses.push_back({sum.stack, sum.measure, habit_of(group)});
  }
  namer.learn(uses);
  for (auto& [sum, group] : sites) {
    if (!is_exact(sum.measure) && sum.stack == no_stack) continue;
    namer.name_group(sum.stack, group);
    // A pool's blocks are each seen if it takes each from the driver's own pool.
    if (sum.measure == gauge::pooled ||
        (sum.measure == gauge::allocated && sum.rounding == no_account))
      group.site.pool.clear();
  }
}

// A library's blocks stay apart by size, which is how a scope knows them again.
auto line_of(const block_group& group) {
  const call_site& site = group.site;
  return std::tuple(group.range, group.measure, group.role, group.suppressed, group.name,
                    site.own.file, site.own.line, site.text, site.own.function, site.via, site.pool,
                    site.caching_library, site.caching_library.empty() ? 0 : group.block_bytes);
}

// A line's stacks are joined before the growth rule, since a rare leak may be spread over them. The
// stack that is shown is the one that tells most.
void join_stacks_of_each_line(std::vector<site_figures>& sites, const account_reader& reader,
                              std::uint32_t used_buckets) {
  const auto weight_of = [](const site_figures& site) {
    return std::pair(site.group.bytes.or_zero(number::steady), site.sum.peak);
  };
  std::ranges::stable_sort(sites, std::greater{}, weight_of);
  std::vector<site_figures> joined;
  std::map<decltype(line_of({})), std::size_t> places;
  for (site_figures& site : sites) {
    const auto [place, is_new] = places.try_emplace(line_of(site.group), joined.size());
    if (is_new) {
      joined.push_back(std::move(site));
      continue;
    }
    auto& [sum, shown] = joined[place->second];
    absorb(sum, site.sum, used_buckets);
    block_group group = reader.group_of(sum, shown.range);
    const bool callers_differ = shown.place != site.group.place && !shown.site.own.function.empty();
    if (callers_differ) shown.site.caller = {};
    group.place = callers_differ ? place_of(shown.site) : shown.place;
    group.name = std::move(shown.name);
    group.statement = std::move(shown.statement);
    group.site = std::move(shown.site);
    shown = std::move(group);
  }
  sites = std::move(joined);
}

// A cache fills in a few jumps, whenever the timing first calls for one more block.
void discount_filling_caches(std::vector<site_figures>& sites) {
  for (auto& [sum, group] : sites) {
    if (group.role == block_role::cache && group.bytes.uneven) group.bytes[number::growth] = 0;
  }
}

void limit_growth(figures& total, double most) {
  total[number::growth] = std::min(total.or_zero(number::growth), most);
  total.late_rise = 0;
}

// Tensors that come straight from the driver are part of `measured`, and so is their rounding.
void limit_growth_of_measured(measurement& result, const std::vector<site_figures>& sites,
                              double growth_of_tensors) {
  double of_idle_pool = 0;
  double of_the_rest = growth_of_tensors;
  for (const auto& [sum, group] : sites) {
    if (group.measure != gauge::measured || group.role == block_role::rounding) continue;
    (group.role == block_role::idle_pool ? of_idle_pool : of_the_rest) +=
        group.bytes.or_zero(number::growth);
  }
  limit_growth(result.gauges[gauge::measured], of_the_rest + of_idle_pool);
  if (result.net) limit_growth(result.net->gauges[gauge::measured], of_the_rest);
}

// Where batches vary, a line's blocks may happen to be larger in each window. That is no leak
// unless there come to be more of them, or they do nothing but grow while the batches don't.
void discount_varying_sizes(measurement& result, std::vector<site_figures>& sites,
                            const account_reader& reader, gauge measure) {
  const step_swing swing = swing_of(result, measure);
  if (swing.of_highs == 0) return;
  double growth_of_lines = 0;
  for (auto& [sum, group] : sites) {
    if (group.measure != measure || group.suppressed) continue;
    if (!reader.piles_up(sum) && (swing.is_sorted || reader.wavers(sum)))
      group.bytes[number::growth] = 0;
    growth_of_lines += group.bytes.or_zero(number::growth);
  }
  limit_growth(result.gauges[measure], growth_of_lines);
  if (result.net) limit_growth(result.net->gauges[measure], growth_of_lines);
  if (measure == gauge::allocated && result[gauge::measured].known())
    limit_growth_of_measured(result, sites, growth_of_lines);
}

void add_ranges_and_blocks(measurement& result, const ledger_state& state,
                           const std::vector<account>& accounts, const account_reader& reader,
                           const summary_options& options) {
  std::vector<site_figures> sites;
  for (const account& each : accounts) {
    if (!result[each.measure].known()) continue;
    range_figures& range = result.ranges[each.range];
    if (each.kind != account_kind::site) {
      range.gauges[each.measure] = reader.figures_of(each);
    } else {
      sites.push_back({each, reader.group_of(each, range.path)});
    }
  }
  if (options.namer != nullptr) {
    name_sites(sites, *options.namer);
    join_stacks_of_each_line(sites, reader, state.clock.used_buckets());
  }
  discount_filling_caches(sites);
  if (const std::optional<gauge> tensors = gauge_of_tensors(result, options.runs_python))
    discount_varying_sizes(result, sites, reader, *tensors);
  for (site_figures& site : sites) {
    if (!is_empty(site.group)) result.blocks.push_back(std::move(site.group));
  }
}

// With the slash first in the order, each range is followed at once by those below it.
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
  const step_history history = history_of(state, options.search);
  measurement result{.steps = history.steps,
                     .kernel = history.kernel,
                     .warmup = history.warmup,
                     .window = history.windows ? history.windows->lengths[0] : 0};
  const joined_ranges joined = join_ranges(ranges);
  for (const joined_ranges::range& range : joined.ranges)
    result.ranges.push_back({range.path, range.calls, {}, range.is_of_a_library});
  if (device) {
    const account_reader reader(state, history);
    add_gauges(result, state, state.devices[*device], reader);
    add_pools(result, state, *device, reader);
    add_ranges_and_blocks(result, state, join_accounts(state, joined, *device), reader, options);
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
