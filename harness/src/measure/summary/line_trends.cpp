#include "measure/summary/line_trends.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/base/glob.hpp"
#include "common/known/libraries.hpp"
#include "common/known/pools.hpp"

namespace vramledger {
namespace {

// A library that holds more objects than this is leaking them, and not caching them.
constexpr double most_cached_objects = 4096;

// A library's cache of events or modules. It grows whenever a new shape or the timing needs one
// more object, however often that is.
bool is_an_object_cache(const block_group& group) {
  const call_site& site = group.site;
  if (counts_bytes(group.measure)) return false;
  if (look_up_pool(site.pool).caches_objects) return true;
  if (group.measure != gauge::events && group.measure != gauge::modules) return false;
  const auto keeps_events = [](const stack_line& frame) {
    return matches_any(modules_with_event_caches, frame.module);
  };
  return !site.caching_library.empty() ||
         (group.measure == gauge::events && std::ranges::any_of(site.stack, keeps_events));
}

// A cache that fills in a few jumps, so that steady growth is a leak. Modules count because a
// framework loads one when its kernel first runs, and a stripped program may be doing the same.
bool fills_in_jumps(const block_group& group) {
  const bool may_be_a_framework = !group.site.via.empty() || group.site.own.function.empty();
  return group.role == block_role::cache || (group.measure == gauge::modules && may_be_a_framework);
}

block_trend trend_of_line(const site_figures& line, const pile_finder& piles) {
  const std::vector<const turn_timeline*>& timelines = line.accounts.timelines;
  block_trend trend = piles.trend_of(series_of(timelines));
  // Stacks that allocate once each are code without a loop, such as an undetected wrapper's
  // callers.
  const bool repeats = trend.rise.blocks_made > 1.5 * static_cast<double>(line.stacks);
  const bool is_spread_over_kernels = line.group.measure == gauge::modules && line.stacks > 1;
  if (trend.kind == trend_kind::leak && (!repeats || is_spread_over_kernels))
    trend.kind = trend_kind::held;
  // A busy stack's turns may hide a leak in another stack of the line, so try each alone.
  for (const turn_timeline* const& timeline : timelines) {
    if (trend.kind == trend_kind::leak || timelines.size() == 1) break;
    const block_trend alone = piles.trend_of(series_of({&timeline, 1}));
    if (alone.kind != trend_kind::leak || alone.kept_blocks > trend.kept_blocks) continue;
    trend.kind = alone.kind;
    trend.rise = alone.rise;
    trend.sizes_vary = alone.sizes_vary;
  }

  const bool is_bounded =
      is_an_object_cache(line.group) && trend.most_blocks <= most_cached_objects;
  trend.is_a_cache = is_bounded || fills_in_jumps(line.group);
  // Autotuning may take longer than the rest of the run, but it frees all its blocks.
  const bool is_finished_tuning = line.group.role == block_role::cache && trend.is_all_freed;
  if (trend.kind == trend_kind::leak && trend.is_a_cache &&
      (is_bounded || is_finished_tuning || trend.rise.turns < often))
    trend.kind = trend_kind::cache;
  return trend;
}

// A line's identity without its range, and without the numbers in its label. An array with no trend
// keeps its range too, less the numbers.
auto line_in_any_range(const block_group& group) {
  const call_site& site = group.site;
  const bool is_labelled = group.name != site.own.function;
  return std::tuple(group.measure, group.role,
                    is_labelled && group.trend ? with_numbers_starred(group.name) : group.name,
                    group.trend ? "" : with_numbers_starred(group.range), site.own.file,
                    site.own.line, site.text, site.via, site.pool, site.caching_library);
}

// Gives "solve_*" for ranges that differ only in a number, and otherwise their common ancestor.
std::string range_of_both(const std::string& some, const std::string& other) {
  if (with_numbers_starred(some) == with_numbers_starred(other))
    return with_numbers_starred(some, other);
  std::string_view ancestor = some;
  while (!is_within(other, ancestor)) ancestor = parent_of(ancestor);
  return std::string(ancestor);
}

// The arrays of a script or a scope have no trends, so their growth decides.
bool is_leaking(const site_figures* line) {
  const block_group& group = line->group;
  return group.trend ? is_a_leak(group.trend) : group.bytes[number::growth] > 0;
}

// When the range table is full, a leak in ranges with ever new names continues in their parent.
bool continues_in_parent(const std::vector<site_figures*>& members) {
  const site_figures* parent = *std::ranges::find_if(members, is_leaking);
  return std::ranges::all_of(members, [&](const site_figures* each) {
    return each == parent || (is_within(each->group.range, parent->group.range) &&
                              each->group.trend->blocks_made < several_blocks);
  });
}

// The sum of the members if together they are one leak, and otherwise none.
std::optional<site_figures> leak_across(const std::vector<site_figures*>& members,
                                        const pile_finder& piles, const account_reader& reader) {
  if (members.size() < several_blocks) return std::nullopt;
  const block_group& first = members.front()->group;
  const bool are_numbered = std::ranges::all_of(members, [&](const site_figures* each) {
    return with_numbers_starred(each->group.range) == with_numbers_starred(first.range);
  });
  if (!first.trend && (!are_numbered || std::ranges::any_of(members, is_leaking)))
    return std::nullopt;
  // A few numbered ranges, such as grid levels, that each leak by themselves are separate leaks.
  if (std::ranges::any_of(members, is_leaking) &&
      (members.size() < often || (!are_numbered && !continues_in_parent(members))))
    return std::nullopt;

  site_figures sum = *members.front();
  for (const site_figures* each : std::span(members).subspan(1)) {
    sum.absorb(*each, reader);
    sum.stacks = std::max(sum.stacks, each->stacks);
    if (!first.trend) sum.accounts.sum.most_blocks = sum.group.most_blocks = sum.group.blocks_made;
  }
  if (first.trend) sum.group.trend = trend_of_line(sum, piles);
  if (!is_leaking(&sum)) return std::nullopt;
  for (const site_figures* each : members) {
    const std::string& range = each->group.range;
    if (!glob_matches(sum.group.range, range) || !are_numbered)
      sum.group.range = range_of_both(are_numbered ? first.range : sum.group.range, range);
    if (each->group.name != first.name)
      sum.group.name = with_numbers_starred(first.name, each->group.name);
  }
  return sum;
}

}  // namespace

void join_leaks_across_ranges(std::vector<site_figures>& lines, const pile_finder& piles,
                              const account_reader& reader) {
  std::map<decltype(line_in_any_range({})), std::vector<site_figures*>> alike;
  for (site_figures& line : lines) {
    if (is_exact(line.group.measure) && !line.group.suppressed)
      alike[line_in_any_range(line.group)].push_back(&line);
  }
  std::set<const site_figures*> absorbed;
  for (const auto& [identity, members] : alike) {
    std::optional<site_figures> leak = leak_across(members, piles, reader);
    if (!leak) continue;
    absorbed.insert(members.begin() + 1, members.end());
    *members.front() = *std::move(leak);
  }
  std::vector<site_figures> remaining;
  for (site_figures& line : lines) {
    if (!absorbed.contains(&line)) remaining.push_back(std::move(line));
  }
  lines = std::move(remaining);
}

void add_trends(std::vector<site_figures>& lines, const pile_finder& piles,
                const account_reader& reader) {
  for (site_figures& line : lines) {
    if (!line.accounts.timelines.empty()) line.group.trend = trend_of_line(line, piles);
  }
  join_leaks_across_ranges(lines, piles, reader);
}

}  // namespace vramledger
