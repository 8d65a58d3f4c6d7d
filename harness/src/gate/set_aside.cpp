#include "gate/set_aside.hpp"

#include <algorithm>

#include "gate/policy.hpp"
#include "gate/run_length.hpp"
#include "gate/workload.hpp"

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

void forget_levels_of_steps(measurement& figures) {
  figures.window = 0;
  for (auto& [measure, values] : figures.gauges) {
    values[number::steady].reset();
    values[number::step_peak].reset();
  }
}

}  // namespace

bool predates_pools(const baseline& stored, const measurement& now) {
  return !sees_into_a_framework(stored.figures) && now[gauge::pooled].known() &&
         sees_into_a_framework(now);
}

gated_figures::gated_figures(const measured_run& run, const reference* against)
    : run_(run), against_(against) {
  const bool has_stored_program = against != nullptr && is_whole_program(run);
  const bool has_other_step =
      has_stored_program && &figures_to_judge(against->joined, run) != &run.figures;
  if (has_other_step) own_run_.emplace(run).figures = *run.by_stored_step;
  set_pools_aside();
  if (has_stored_program) match_steps(has_other_step);
}

void gated_figures::set_pools_aside() {
  const measurement& whole = run().figures;
  if (against_ != nullptr && predates_pools(against_->joined, whole))
    forget_levels_of_pooled(own_reference_.emplace(*against_).joined.figures);
  const bool has_net = whole.net || (against_ != nullptr && against_->joined.figures.net);
  if (!has_net || (against_ != nullptr && !set_aside_the_same(whole, against_->joined.figures)))
    return;

  if (!own_run_) own_run_.emplace(run_);
  measurement& now = own_run_->figures;
  forget_peaks_of_ranges(now, now.blocks);
  take_net_figures(now);
  if (against_ == nullptr) return;
  forget_peaks_of_ranges(now, against_->joined.figures.blocks);
  baseline stored = against_->joined;
  take_net_figures(stored.figures);
  own_reference_ = reference_of(stored);
}

void gated_figures::match_steps(bool has_other_step) {
  if (!can_compare_steps(against_->joined, run_)) {
    if (!own_reference_) own_reference_.emplace(*against_);
    forget_levels_of_steps(own_reference_->joined.figures);
  }
  if (const std::optional<baseline> moved =
          at_length_of(run().figures, against()->joined, has_other_step))
    own_reference_ = reference_of(*moved);
}

}  // namespace vramledger
