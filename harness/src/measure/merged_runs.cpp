#include "measure/merged_runs.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace vramledger {
namespace {

void keep_highest(figures& highest, const figures& other) {
  for (const number which : all_numbers) highest[which] = std::max(highest[which], other[which]);
  highest.peak_with_pools = std::max(highest.peak_with_pools, other.peak_with_pools);
  highest.grows_by_owners = highest.grows_by_owners && other.grows_by_owners;
}

range_figures* find_range(measurement& all, const std::string& path) {
  const auto found = std::ranges::find(all.ranges, path, &range_figures::path);
  return found == all.ranges.end() ? nullptr : &*found;
}

void raise_stacks(std::vector<stack_figures>& highest, const std::vector<stack_figures>& run) {
  for (const stack_figures& stack : run) {
    const auto match = std::ranges::lower_bound(highest, stack.id, {}, &stack_figures::id);
    if (match == highest.end() || match->id != stack.id) {
      highest.insert(match, stack);
      continue;
    }
    const double lowest = std::min(match->peak - match->between_runs, stack.peak);
    for (const auto bytes :
         {&stack_figures::peak, &stack_figures::large_blocks, &stack_figures::swing,
          &stack_figures::spread, &stack_figures::early, &stack_figures::carried,
          &stack_figures::thread_peak, &stack_figures::overlap})
      *match.*bytes = std::max(*match.*bytes, stack.*bytes);
    match->varies = std::max(match->varies, stack.varies);
    match->between_runs = match->peak - lowest;
  }
}

// Lines with the same identity are paired in the order of their first use. Each owner's `at_peak`
// is taken from the run in which the gauge peaked highest, so that the parts add up.
void raise_owners(measurement& all, const measurement& other) {
  const auto is_higher = [&](gauge measure) {
    return other[measure][number::peak] > all[measure][number::peak];
  };
  std::vector<block_group>& highest = all.blocks;
  for (block_group& group : highest) {
    if (is_exact(group.measure) && is_higher(group.measure)) group.at_peak = 0;
  }
  std::multimap<decltype(identity_of({})), block_group*> unpaired;
  for (block_group& group : highest) unpaired.emplace(identity_of(group), &group);
  std::vector<block_group> only_in_run;
  for (const block_group& group : other.blocks) {
    if (!is_exact(group.measure)) continue;
    const auto [match, none] = unpaired.equal_range(identity_of(group));
    if (match == none) {
      only_in_run.emplace_back(group).at_peak = is_higher(group.measure) ? group.at_peak : 0;
    } else {
      if (is_higher(group.measure)) match->second->at_peak = group.at_peak;
      keep_highest(match->second->bytes, group.bytes);
      if (group.trend && match->second->trend)
        match->second->trend = highest_of(*match->second->trend, *group.trend);
      match->second->largest_block = std::max(match->second->largest_block, group.largest_block);
      raise_stacks(match->second->stacks, group.stacks);
      unpaired.erase(match);
    }
  }
  std::ranges::move(only_in_run, std::back_inserter(highest));
}

void raise_to(measured_run& merged, const measured_run& other) {
  measurement& highest = merged.figures;
  const measurement& run = other.figures;
  for (const std::string& fault : other.faults) add_fault(merged, fault);
  merged.cut_short |= other.cut_short;
  merged.death = std::max(merged.death, other.death);
  if (merged.card && other.card)
    merged.card->at_worst = std::max(merged.card->at_worst, other.card->at_worst);
  if (other.explained && (!merged.explained || other.explained->peak > merged.explained->peak))
    merged.explained = other.explained;
  if (run.refused) highest.refused = run.refused;
  for (std::size_t index = 0; index < std::min(highest.pools.size(), run.pools.size()); ++index) {
    if (run.pools[index].most_held > highest.pools[index].most_held)
      highest.pools[index] = run.pools[index];
  }
  // The count varies if, for example, the loop runs until a solver converges.
  if (highest.kernel && highest.kernel->was_found && run.kernel && highest.steps != run.steps)
    highest.kernel->count_varies = true;
  raise_owners(highest, run);
  for (auto& [measure, values] : highest.gauges) keep_highest(values, run[measure]);
  highest.elastic = std::max(highest.elastic, run.elastic);
  highest.context = std::max(highest.context, run.context);
  keep_highest(highest.taken_exact, run.taken_exact);
  keep_highest(highest.taken_measured, run.taken_measured);
  for (const range_figures& range : run.ranges) {
    range_figures* known = find_range(highest, range.path);
    if (known == nullptr) continue;  // a range that comes and goes is not gated by itself
    for (const auto& [measure, values] : range.gauges) keep_highest(known->gauges[measure], values);
  }
}

void add_spread(measured_run& merged, const measurement& run) {
  for (const auto& [measure, highest] : merged.figures.gauges) {
    for (const number which : all_numbers) {
      const double distance = highest.or_zero(which) - run[measure].or_zero(which);
      if (distance > figures_of(merged.spread, measure).or_zero(which))
        merged.spread[measure][which] = distance;
    }
    for (const range_figures& range : run.ranges) {
      const range_figures* known = find_range(merged.figures, range.path);
      if (known == nullptr) continue;
      const double distance = figures_of(known->gauges, measure).or_zero(number::peak) -
                              figures_of(range.gauges, measure).or_zero(number::peak);
      if (distance <= 0) continue;
      double& widest = merged.range_spread[range.path][measure];
      widest = std::max(widest, distance);
    }
  }
}

}  // namespace

std::vector<measured_run> merge_runs(const std::vector<std::vector<measured_run>>& runs) {
  std::vector<measured_run> merged = runs.front();
  for (measured_run& entry : merged) {
    entry.by_stored_step.reset();  // these figures are of the first run only
    entry.merges_several_runs = true;
    std::vector<const measurement*> all;
    for (const std::vector<measured_run>& run : runs) {
      const auto match = std::ranges::find(run, entry.name, &measured_run::name);
      if (match != run.end() && match->processes == entry.processes) {
        raise_to(entry, *match);
        all.push_back(&match->figures);
      } else if (run.front().cut_short) {
        cut_short(entry, run.front().faults.front());
      } else {
        add_fault(entry,
                  "the runs differ in their processes. Give the program a fixed number of them");
      }
    }
    for (const measurement* run : all) add_spread(entry, *run);
  }
  return merged;
}

}  // namespace vramledger
