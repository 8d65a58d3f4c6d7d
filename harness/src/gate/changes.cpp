#include "gate/changes.hpp"

#include <fmt/core.h>

#include <set>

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
    const bool is_new_and_unused =
        before.predates(measure) && after.figures[measure].or_zero(number::peak) == 0;
    if (is_new_and_unused) continue;
    for (const number which : gauge_numbers) {
      compare(changes, fmt::format("{} {}", name_of(measure), name_of(which)), measure,
              before.figures[measure][which], after.figures[measure][which]);
    }
  }
  compare_ranges(changes, before.figures, after.figures);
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
    if (known.contains(range.path) || (!paths.empty() && is_within(range.path, paths.back())))
      continue;
    paths.push_back(range.path);
  }
  return paths;
}

}  // namespace vramledger
