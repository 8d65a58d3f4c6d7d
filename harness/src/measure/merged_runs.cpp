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
    const auto twin = std::ranges::lower_bound(highest, stack.id, {}, &stack_figures::id);
    if (twin == highest.end() || twin->id != stack.id) {
      highest.insert(twin, stack);
      continue;
    }
    const double lowest = std::min(twin->peak - twin->between_runs, stack.peak);
    for (const auto bytes :
         {&stack_figures::peak, &stack_figures::large_blocks, &stack_figures::swing,
          &stack_figures::spread, &stack_figures::early, &stack_figures::carried})
      *twin.*bytes = std::max(*twin.*bytes, stack.*bytes);
    twin->varies = std::max(twin->varies, stack.varies);
    twin->between_runs = twin->peak - lowest;
  }
}

// Lines that nothing tells apart are paired in the order of their first use.
// The shares of a gauge's peak are those of the run in which it was highest.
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
    const auto [twin, none] = unpaired.equal_range(identity_of(group));
    if (twin == none) {
      only_in_run.emplace_back(group).at_peak = is_higher(group.measure) ? group.at_peak : 0;
    } else {
      if (is_higher(group.measure)) twin->second->at_peak = group.at_peak;
      keep_highest(twin->second->bytes, group.bytes);
      if (group.trend && twin->second->trend)
        twin->second->trend = highest_of(*twin->second->trend, *group.trend);
      raise_stacks(twin->second->stacks, group.stacks);
      unpaired.erase(twin);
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
  if (run.refused) highest.refused = run.refused;
  for (std::size_t index = 0; index < std::min(highest.pools.size(), run.pools.size()); ++index) {
    if (run.pools[index].most_held > highest.pools[index].most_held)
      highest.pools[index] = run.pools[index];
  }
  // As when the loop that was found runs until a solver converges.
  if (highest.kernel && highest.kernel->was_found && run.kernel && highest.steps != run.steps)
    highest.kernel->count_varies = true;
  raise_owners(highest, run);
  for (auto& [measure, values] : highest.gauges) keep_highest(values, run[measure]);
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
    entry.by_stored_step.reset();  // it holds no other run's figures
    entry.is_of_several_runs = true;
    std::vector<const measurement*> all;
    for (const std::vector<measured_run>& run : runs) {
      const auto twin = std::ranges::find(run, entry.name, &measured_run::name);
      if (twin != run.end() && twin->processes == entry.processes) {
        raise_to(entry, *twin);
        all.push_back(&twin->figures);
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
