#include "measure/summary/pool_figures.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "common/support/text.hpp"

namespace vramledger {
namespace {

// A pool that reports only its total, or takes each block from the driver, holds nothing we know
// of.
void add_levels(pool_split& split, pool_levels levels) {
  const auto live = static_cast<double>(levels.live);
  split.live += live;
  split.idle += std::max(0.0, static_cast<double>(levels.held) - live);
}

// By how much the live blocks rose or varied after the warm-up.
double unrest_of_live_blocks(const std::vector<site_figures>& lines) {
  double bytes = 0;
  for (const site_figures& line : lines) {
    const block_group& group = line.group;
    if (group.measure != gauge::pooled || group.role == block_role::pool) continue;
    const bool grows = group.trend && group.trend->kind >= trend_kind::resized;
    const bool piles_up = group.trend && group.trend->kind != trend_kind::level;
    const double since_setup =
        group.bytes.or_zero(number::peak) - group.bytes.or_zero(number::setup);
    bytes += grows ? group.trend->rise.bytes : (piles_up ? since_setup : group.bytes.late_rise);
    for (const stack_figures& stack : group.stacks) bytes += stack.swing;
  }
  return bytes;
}

double swing_of_highs(const measurement& result) {
  if (!result.timeline.contains(gauge::pooled)) return 0;
  std::vector<std::int64_t> highs;
  for (const timeline_point& point : result.timeline.at(gauge::pooled)) {
    if (point.steps > result.warmup) highs.push_back(point.high);
  }
  return highs.empty() ? 0
                       : static_cast<double>(std::ranges::max(highs)) -
                             static_cast<double>(std::ranges::min(highs));
}

void add_trend_of_pool(const std::vector<site_figures*>& takers, double unrest, double swing,
                       const pile_finder& piles, const account_reader& reader) {
  joined_account all = takers.front()->accounts;
  for (const site_figures* each : std::span(takers).subspan(1))
    absorb(all, each->accounts, reader.clock());
  block_trend trend = piles.trend_of(series_of(all.timelines));
  // A few steps of other sizes may hide among a line's highs, but not among the gauge's.
  if (trend.sizes_vary) unrest += swing;
  block_group& busiest = std::ranges::max(takers, {}, [](const site_figures* each) {
                           return each->group.most_blocks;
                         })->group;
  // Blocks that grow or vary by as much as half a chunk may well need a new one.
  if (trend.kind != trend_kind::leak || trend.rise.blocks < often ||
      2 * unrest >= static_cast<double>(busiest.block_bytes))
    trend = {};
  for (site_figures* each : takers) each->group.trend.emplace();
  busiest.trend = trend;
  busiest.bytes[number::growth] = reader.figures_of(all.sum)[number::growth];
}

}  // namespace

void add_pools(measurement& result, const ledger_state& state, device_id device) {
  std::map<std::string, pool_figures> by_name;
  bool is_any_blind = false;
  for (const pool_row& row : state.pools.rows()) {
    if (row.device != device) continue;
    is_any_blind = is_any_blind || is_blind(row);
    if (is_blind(row)) continue;
    const std::string name = stored_form_of(state.texts[row.name]);
    pool_figures& pool = by_name.try_emplace(name, pool_figures{name}).first->second;
    pool.is_a_frameworks = row.found == pool_memory::announced;
    add_levels(pool.at_peak, row.at_peak);
    pool.most_held += static_cast<double>(row.most_held);
    if (state.refused.happened == 0 || state.refused.device != device) continue;
    add_levels(pool.at_refusal ? *pool.at_refusal : pool.at_refusal.emplace(), row.at_refusal);
  }
  for (auto& [name, pool] : by_name) result.pools.push_back(std::move(pool));
  // The memory of a blind pool is all that would show a leak in it, so it stays gated.
  result.sets_pools_aside = state.devices[device].has_net_figures() && !is_any_blind;
}

void add_trends_of_pools(const measurement& result, std::vector<site_figures>& lines,
                         const pile_finder& piles, const account_reader& reader) {
  std::map<std::pair<gauge, std::string>, std::vector<site_figures*>> takers_by_pool;
  for (site_figures& line : lines) {
    if (line.group.role == block_role::pool && !line.group.suppressed)
      takers_by_pool[{line.group.measure, line.group.name}].push_back(&line);
  }
  const double unrest = unrest_of_live_blocks(lines);
  const double swing = swing_of_highs(result);
  for (const auto& [pool, takers] : takers_by_pool)
    add_trend_of_pool(takers, unrest, swing, piles, reader);
}

}  // namespace vramledger
