#include "gate/spread.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "gate/approval.hpp"
#include "gate/set_aside.hpp"
#include "gate/workload.hpp"

namespace vramledger {
namespace {

void keep_highest(figures& highest, const figures& other) {
  for (const number which : all_numbers) highest[which] = std::max(highest[which], other[which]);
  highest.grows_by_owners = highest.grows_by_owners && other.grows_by_owners;
}

void widen(figures& spread, const figures& highest, const figures& other, number which) {
  const double distance = highest.or_zero(which) - other.or_zero(which);
  if (distance > spread.or_zero(which)) spread[which] = distance;
}

range_figures* find_range(measurement& all, const std::string& path) {
  const auto found = std::ranges::find(all.ranges, path, &range_figures::path);
  return found == all.ranges.end() ? nullptr : &*found;
}

// Lines that nothing tells apart are paired in the order of their first use.
void raise_owners(std::vector<block_group>& highest, const std::vector<block_group>& run) {
  std::multimap<decltype(identity_of({})), block_group*> unpaired;
  for (block_group& group : highest) unpaired.emplace(identity_of(group), &group);
  std::vector<block_group> only_in_run;
  for (const block_group& group : run) {
    if (!is_exact(group.measure)) continue;
    const auto [twin, none] = unpaired.equal_range(identity_of(group));
    if (twin == none) {
      only_in_run.emplace_back(group).at_peak = 0;  // the shares of the peak are the first run's
    } else {
      keep_highest(twin->second->bytes, group.bytes);
      if (group.trend && twin->second->trend)
        twin->second->trend = highest_of(*twin->second->trend, *group.trend);
      unpaired.erase(twin);
    }
  }
  std::ranges::move(only_in_run, std::back_inserter(highest));
}

void raise_to(measurement& highest, const measurement& run) {
  raise_owners(highest.blocks, run.blocks);
  for (auto& [measure, values] : highest.gauges) keep_highest(values, run[measure]);
  highest.context = std::max(highest.context, run.context);
  if (highest.net && run.net) {
    for (auto& [measure, values] : highest.net->gauges)
      keep_highest(values, figures_of(run.net->gauges, measure));
    keep_highest(highest.net->taken_exact, run.net->taken_exact);
    keep_highest(highest.net->taken_measured, run.net->taken_measured);
  }
  keep_highest(highest.taken_exact, run.taken_exact);
  keep_highest(highest.taken_measured, run.taken_measured);
  for (const range_figures& range : run.ranges) {
    range_figures* known = find_range(highest, range.path);
    if (known == nullptr) continue;  // a range that comes and goes is not gated by itself
    for (const auto& [measure, values] : range.gauges) keep_highest(known->gauges[measure], values);
  }
}

// As when the loop that was found runs until a solver converges.
bool finds_other_count(const measurement& first, const measurement& other) {
  return has_found_step(first) && other.kernel && first.steps != other.steps;
}

// Of the figures that are gated.
void add_spread(measured_run& merged, const measured_run& other) {
  const gated_figures gated_merged(merged, nullptr);
  const gated_figures gated_other(other, nullptr);
  const measurement& run = gated_other.run().figures;
  for (const auto& [measure, highest] : gated_merged.run().figures.gauges) {
    figures& spread = merged.spread[measure];
    for (const number which : all_numbers) widen(spread, highest, run[measure], which);
    for (const range_figures& range : run.ranges) {
      const range_figures* known = find_range(merged.figures, range.path);
      const bool is_set_aside = other.figures.net && !range.gauges.contains(measure);
      if (known == nullptr || is_set_aside) continue;
      const double distance = figures_of(known->gauges, measure).or_zero(number::peak) -
                              figures_of(range.gauges, measure).or_zero(number::peak);
      if (distance <= 0) continue;
      double& widest = (*merged.range_spread)[{range.path, measure}];
      widest = std::max(widest, distance);
    }
  }
}

}  // namespace

std::vector<measured_run> merge_runs(const std::vector<std::vector<measured_run>>& runs) {
  std::vector<measured_run> merged = runs.front();
  for (measured_run& entry : merged) {
    const baseline first = baseline_of(entry);
    const measured_run first_run = entry;
    entry.by_stored_step.reset();  // it holds no other run's figures
    std::vector<const measured_run*> all{&first_run};
    for (const std::vector<measured_run>& run : std::span(runs).subspan(1)) {
      const auto twin = std::ranges::find(run, entry.name, &measured_run::name);
      if (twin != run.end() && finds_other_count(entry.figures, twin->figures))
        entry.figures.kernel->count_varies = true;
      const std::string changed =
          twin == run.end() ? "other processes" : workload_changes(first, *twin);
      if (!changed.empty()) {
        entry.faults.push_back("the runs differ in their workload (" + changed +
                               "). Give the program a fixed number of processes");
        continue;
      }
      entry.faults.insert(entry.faults.end(), twin->faults.begin(), twin->faults.end());
      entry.cut_short = entry.cut_short || twin->cut_short;
      raise_to(entry.figures, twin->figures);
      all.push_back(&*twin);
    }
    entry.range_spread.emplace();
    for (const measured_run* run : all) add_spread(entry, *run);
    std::erase_if(entry.spread, [](const auto& each) {
      return std::ranges::none_of(each.second.values, &figure::has_value);
    });
    if (entry.spread.empty() && entry.range_spread->empty()) entry.range_spread.reset();
  }
  return merged;
}

std::vector<std::string> describe_spread(const baseline& stored) {
  std::vector<std::pair<double, std::string>> lines;
  const auto add = [&](gauge measure, const std::string& subject, double spread) {
    lines.emplace_back(spread,
                       fmt::format("{} {} varies by {}, and may rise by as much", name_of(measure),
                                   subject, format_level(measure, spread)));
  };
  for (const auto& [measure, values] : stored.spread) {
    for (const number which : all_numbers) {
      if (values[which]) add(measure, std::string(name_of(which)), *values[which]);
    }
  }
  for (const auto& [key, spread] : stored.range_spread.value_or(range_spreads{}))
    add(key.second, "peak in " + key.first, spread);
  std::ranges::stable_sort(lines, std::greater{}, [](const auto& line) { return line.first; });
  std::vector<std::string> texts;
  texts.reserve(lines.size());
  for (auto& [spread, text] : lines) texts.push_back(std::move(text));
  return texts;
}

}  // namespace vramledger
