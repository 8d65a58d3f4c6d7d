// Rows for the memory that totals leave out: pools' idle memory, cached pinned blocks, and tuning.

#include "gate/blame/blame_finder.hpp"
#include "gate/checks/row_writers.hpp"

namespace vramledger {
namespace {

void add_pool(table& into, const owner& memory, const pool_figures& now,
              const pool_figures& stored) {
  const double idle = now.most_held - now.at_peak.live;
  // More idle memory is no rise if the pool as a whole has not grown. A cache that takes whatever
  // is left keeps the whole the same, so it is left out.
  const auto held_by = [](const pool_figures& pool, const measurement& figures) {
    const double elastic = figures.elastic.value_or(0);
    return pool.most_held - (elastic <= pool.at_peak.live ? elastic : 0);
  };
  const double stored_held = held_by(stored, *into.stored);
  const double rise = std::min(idle - (stored.most_held - stored.at_peak.live),
                               held_by(now, into.now) - stored_held);
  row checked{.measure = memory.shown().measure,
              .now = idle,
              .stored = idle - rise,
              .what = row::kind::idle,
              .of_owner = &memory,
              .is_gated = memory.lines.size() > 1 ||
                          !is_sized_by_the_card(memory.shown(), into.run.device.capacity)};
  checked.allow(reason::idle, idle_allowance(stored_held), group_name_of_pool(now.name));
  // A pool keeps the memory that it took for autotuning.
  double tuned = 0;
  for (const owner& each : into.set_aside) {
    if (each.shown().role == block_role::cache && each.shown().measure == gauge::pooled)
      tuned += std::max(0.0, each.change_in(number::peak));
  }
  checked.allow(reason::tuning, tuned, group_name_of_pool(now.name));
  double varying = 0;
  for (const owner& each : into.owners) {
    for (const owner_allowance& allowed : each.allowances) varying += allowed.pool_idle;
  }
  checked.allow(reason::input, varying, group_name_of_pool(now.name));
  into.rows.push_back(std::move(checked));
}

void add_pinned_cache(table& into) {
  row checked{.measure = gauge::pinned, .what = row::kind::idle};
  for (const owner& each : into.set_aside) {
    if (each.shown().measure != gauge::pinned || each.shown().role != block_role::cache) continue;
    checked.now += each.level_now(number::peak);
    checked.stored += each.stored_level(number::peak);
    if (checked.of_owner == nullptr ||
        each.change_in(number::peak) > checked.of_owner->change_in(number::peak))
      checked.of_owner = &each;
  }
  if (checked.of_owner == nullptr) return;
  checked.allow(reason::idle, idle_allowance(checked.stored), pool_title(*checked.of_owner));
  into.rows.push_back(std::move(checked));
}

// Autotuning may take any amount, but may keep no more than its peak in the baseline.
void add_tuning(table& into, const owner& tuning) {
  for (const number which : {number::peak, number::steady}) {
    if (!into.stored_total(tuning.shown().measure, which)) continue;
    row checked = owner_row(tuning, which);
    checked.now = tuning.level_now(which);
    checked.stored = tuning.stored_level(which);
    const holdings& taken = which == number::peak ? tuning.now : tuning.stored;
    checked.allow(reason::tuning, taken.bytes.or_zero(number::peak) - checked.stored,
                  format_owner(tuning.shown()));
    checked.allow(reason::timing, timing_of_peak(into.now[checked.measure].or_zero(number::peak)));
    checked.has_baseline = false;  // less tuning is not listed as a change
    into.rows.push_back(std::move(checked));
  }
}

}  // namespace

void add_pool_rows(table& into) {
  if (into.run.asked.gates(gauge::pinned)) add_pinned_cache(into);
  for (const owner& each : into.set_aside) {
    const block_group& group = each.shown();
    if (each.lines.empty() || !into.run.asked.gates(group.measure)) continue;
    if (group.role == block_role::cache && group.measure != gauge::pinned) add_tuning(into, each);
  }
  // The stream-ordered pool has no owner for its chunks, only one for its idle pages.
  const auto pages = std::ranges::find_if(into.owners, [](const owner& each) {
    return each.shown().role == block_role::idle_pool && !each.lines.empty();
  });
  for (std::size_t index = 0; into.has_same_pools && index < into.now.pools.size(); ++index) {
    const pool_figures& pool = into.now.pools[index];
    const auto memory = std::ranges::find_if(into.set_aside, [&](const owner& each) {
      return each.shown().role == block_role::pool && !each.lines.empty() &&
             each.shown().name == group_name_of_pool(pool.name);
    });
    if (memory == into.set_aside.end() && (pages == into.owners.end() || pool.most_held == 0))
      continue;
    const owner& held = memory != into.set_aside.end() ? *memory : *pages;
    if (into.run.asked.gates(held.shown().measure))
      add_pool(into, held, pool, into.stored->pools[index]);
  }
}

}  // namespace vramledger
