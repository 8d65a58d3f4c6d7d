#include "gate/set_aside.hpp"

#include <algorithm>

namespace vramledger {
namespace {

void keep_growth_alone(figures& values) {
  const figure growth = values[number::growth];
  values = {};
  values[number::growth] = growth;
}

// Which range finds a pool empty is a matter of chance.
void forget_peaks_of_ranges(measurement& figures, const std::vector<block_group>& groups) {
  for (const block_group& group : groups) {
    if (group.role != block_role::pool) continue;
    for (range_figures& range : figures.ranges) {
      if (is_within(group.range, range.path)) range.gauges.erase(group.measure);
    }
  }
}

void take_net_figures(measurement& figures) {
  if (!figures.net) return;
  for (const auto& [measure, values] : figures.net->gauges) figures.gauges[measure] = values;
  figures.taken_exact = figures.net->taken_exact;
  figures.taken_measured = figures.net->taken_measured;
  std::erase_if(figures.blocks,
                [](const block_group& group) { return group.role == block_role::pool; });
  for (block_group& group : figures.blocks) {
    if (group.role != block_role::cache) continue;
    keep_growth_alone(group.bytes);
    group.at_peak = 0;
  }
}

bool has_blind_memory(const measurement& figures) {
  return !figures.net &&
         std::ranges::count(figures.blocks, block_role::pool, &block_group::role) > 0;
}

// If one side holds in a pool what the other holds plainly, only their totals can be compared.
bool set_aside_the_same(const measurement& now, const measurement& before) {
  return !has_blind_memory(now) && !has_blind_memory(before) &&
         std::ranges::equal(now.pools, before.pools, {}, &pool_figures::name, &pool_figures::name);
}

void forget_levels_of_pooled(measurement& figures) {
  if (figures.gauges.contains(gauge::pooled)) keep_growth_alone(figures.gauges[gauge::pooled]);
}

}  // namespace

bool predates_pools(const baseline& stored, const measurement& now) {
  return !sees_into_a_framework(stored.figures) && now[gauge::pooled].known() &&
         sees_into_a_framework(now);
}

gated_figures::gated_figures(const measured_run& run, const reference* against)
    : run_(run), against_(against) {
  if (against != nullptr && predates_pools(against->joined, run.figures))
    forget_levels_of_pooled(own_reference_.emplace(*against).joined.figures);
  const bool has_net = run.figures.net || (against != nullptr && against->joined.figures.net);
  if (!has_net || (against != nullptr && !set_aside_the_same(run.figures, against->joined.figures)))
    return;

  measurement& now = own_run_.emplace(run).figures;
  forget_peaks_of_ranges(now, run.figures.blocks);
  take_net_figures(now);
  if (against == nullptr) return;
  forget_peaks_of_ranges(now, against->joined.figures.blocks);
  baseline stored = against->joined;
  take_net_figures(stored.figures);
  own_reference_ = reference_of(stored);
}

}  // namespace vramledger
