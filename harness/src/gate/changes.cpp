#include "gate/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "gate/culprits.hpp"
#include "gate/history_allowance.hpp"
#include "gate/policy.hpp"
#include "gate/set_aside.hpp"

namespace vramledger {
namespace {

void compare(std::vector<change>& changes, std::string subject, gauge unit, const figure& before,
             const figure& after) {
  if (before == after) return;
  const auto shown = [&](const figure& value) {
    return value ? format_level(unit, *value) : "unknown";
  };
  const std::string difference =
      before && after ? (*after > *before ? "+" : "") + format_level(unit, *after - *before) : "";
  changes.push_back({std::move(subject), shown(before), shown(after), difference});
}

void compare_ranges(std::vector<change>& changes, const measurement& before,
                    const measurement& after) {
  std::map<std::string_view, const range_figures*> earlier;
  for (const range_figures& range : before.ranges) earlier[range.path] = &range;
  for (const range_figures& range : after.ranges) {
    const auto then = earlier.find(range.path);
    if (then == earlier.end()) continue;
    for (const auto& [measure, ignored] : after.gauges) {
      compare(changes, fmt::format("{} peak in {}", name_of(measure), range.path), measure,
              figures_of(then->second->gauges, measure).or_zero(number::peak),
              figures_of(range.gauges, measure).or_zero(number::peak));
    }
  }
  for (const std::string& path : ranges_only_in(after, before))
    changes.push_back({"range " + path, "absent", "new", ""});
  for (const std::string& path : ranges_only_in(before, after))
    changes.push_back({"range " + path, "present", "gone", ""});
}

// One side has several lines for the other's one, and their peaks need not have come together.
bool is_regrouped(const owner& each) {
  return !each.lines.empty() && !each.stored.empty() && each.lines.size() != each.stored.size() &&
         each.lines[0]->name != each.stored[0]->name;
}

constexpr std::array compared_levels{number::peak, number::left, number::steady};

// By how much an owner's levels may differ in the same code.
gauge_figures noise_of(const measured_run& run, const measurement& stored) {
  gauge_figures noise;
  for (const gauge measure : all_gauges) {
    for (const number which : compared_levels) {
      noise[measure][which] =
          allowance_for(run, measure, which == number::left ? number::steady : which) +
          allowance_for_history(run, stored, measure, which);
    }
  }
  return noise;
}

}  // namespace

std::vector<change> changes_between(const baseline& before, const baseline& after) {
  std::vector<change> changes;
  const auto compare_count = [&](const char* subject, std::int64_t then, std::int64_t now) {
    if (then != now) changes.push_back({subject, std::to_string(then), std::to_string(now), ""});
  };
  compare_count("steps", before.figures.steps, after.figures.steps);
  compare_count("warm-up", before.figures.warmup, after.figures.warmup);
  compare_count("ranks", before.processes.ranks, after.processes.ranks);
  compare(changes, "counted", gauge::allocated, before.counted, after.counted);
  for (const gauge measure : all_gauges) {
    const bool is_unused = before.figures[measure].or_zero(number::peak) == 0 &&
                           after.figures[measure].or_zero(number::peak) == 0;
    if (is_unused) continue;
    for (const number which : gauge_numbers) {
      compare(changes, fmt::format("{} {}", name_of(measure), name_of(which)), measure,
              before.figures[measure][which], after.figures[measure][which]);
    }
    if (const figure& steady = before.figures[measure][number::steady];
        steady && counts_bytes(measure)) {
      compare(changes, fmt::format("{} steady", name_of(measure)), measure, steady,
              after.figures[measure][number::steady]);
    }
  }
  if (after.given)
    compare(changes, "context", gauge::measured, before.figures.context, after.figures.context);
  compare_ranges(changes, before.figures, after.figures);
  return changes;
}

std::vector<owner_change> changes_by_owner(const measured_run& whole_run, const baseline& stored) {
  const reference whole_reference = reference_of(stored);
  const gated_figures gated(whole_run, &whole_reference);
  const measured_run& run = gated.run();
  const baseline& before = gated.against()->joined;
  const gauge_figures noise = noise_of(run, before.figures);
  std::vector<owner_change> changes;
  for (const owner& each : pair_owners(run.figures, &before)) {
    const gauge measure = each.shown().measure;
    if (!counts_bytes(measure) || !is_exact(measure)) continue;
    const auto change_of = [&](number which) -> double {
      if (which == number::peak && is_regrouped(each)) return 0;
      const bool is_in_both = before.figures[measure][which] && run.figures[measure][which];
      const double bytes = each.change_in(which);
      const bool is_past_noise = std::abs(bytes) > figures_of(noise, measure).or_zero(which);
      return is_in_both && is_gated(run, measure, which) && is_past_noise ? bytes : 0;
    };
    const number most_changed = *std::ranges::max_element(
        compared_levels, {}, [&](number which) { return std::abs(change_of(which)); });
    if (change_of(most_changed) == 0) continue;
    suspect who = suspect_for(each, most_changed);
    if (each.lines.empty()) who.site.text = each.shown().statement;
    changes.push_back({measure, change_of(most_changed), std::move(who)});
  }
  std::ranges::stable_sort(changes, std::greater{},
                           [](const owner_change& each) { return std::abs(each.bytes); });
  return changes;
}

std::string describe(const change& difference) {
  return fmt::format("{}: {} -> {}{}", difference.subject, difference.before, difference.after,
                     difference.difference.empty() ? "" : " (" + difference.difference + ")");
}

std::vector<std::string> ranges_only_in(const measurement& some, const measurement& others) {
  std::set<std::string_view> known;
  for (const range_figures& range : others.ranges) known.insert(range.path);
  std::vector<std::string> paths;
  for (const range_figures& range : some.ranges) {
    if (known.contains(range.path) || range.is_of_a_library ||
        (!paths.empty() && is_within(range.path, paths.back())))
      continue;
    paths.push_back(range.path);
  }
  return paths;
}

}  // namespace vramledger
