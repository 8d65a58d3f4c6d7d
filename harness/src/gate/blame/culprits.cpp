#include "gate/blame/culprits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "common/support/text.hpp"

namespace vramledger {
namespace {

double share_of_gauge(const holdings& held, number which) {
  return which == number::peak ? held.at_peak : held.bytes.or_zero(which);
}

double rise_of_share(const owner& each, number which) {
  return share_of_gauge(each.now, which) - share_of_gauge(each.before, which);
}

double rise_past_leeway(const owner& each, number which) {
  double rise = each.own_change_in(which);
  if (rise <= 0) return rise + each.chance_fall_in(rise);
  if (which == number::peak && !each.leeways.empty()) return std::min(rise, each.excess);
  for (const leeway& room : each.leeways) rise -= room.own.or_zero(which);
  return std::max(rise, 0.0);
}

// A line may have changed only if more lines hold just that much than did in the baseline.
std::vector<const block_group*> lines_that_may_have_changed(const owner& changed, number which) {
  if (changed.lines.size() == 1) return changed.lines;
  std::map<double, int> surplus;
  for (const block_group* line : changed.lines) ++surplus[line->bytes.or_zero(which)];
  for (const block_group* line : changed.stored) --surplus[line->bytes.or_zero(which)];
  std::vector<const block_group*> lines = changed.lines;
  std::erase_if(lines, [&](const block_group* line) {
    return line->bytes.or_zero(which) == 0 || surplus[line->bytes.or_zero(which)] <= 0;
  });
  return lines.empty() ? changed.lines : lines;
}

// The line that holds just the rise, or else the one that holds most.
const block_group& line_behind(const owner& changed, number which) {
  if (changed.lines.empty()) return changed.shown();
  const double rise = changed.change_in(which);
  return *std::ranges::max(
      lines_that_may_have_changed(changed, which), {}, [&](const block_group* line) {
        return std::pair(line->bytes.or_zero(which) == rise, line->bytes.or_zero(which));
      });
}

// One line has several groups if it reaches the allocator through several libraries.
bool are_one_line(const std::vector<const block_group*>& groups) {
  const auto position_of = [](const block_group* group) {
    return std::tie(group->site.own.file, group->site.own.line, group->site.text);
  };
  return groups.size() <= 1 || std::ranges::all_of(groups, [&](const block_group* each) {
           return each->site.has_line() && position_of(each) == position_of(groups.front());
         });
}

bool is_sure_of_line(const owner& changed, number which) {
  const double before = changed.level_before(which);
  const std::vector<const block_group*> lines = lines_that_may_have_changed(changed, which);
  const auto holding_the_rise = std::ranges::count_if(lines, [&](const block_group* line) {
    return line->bytes.or_zero(which) == changed.change_in(which);
  });
  // Rounding belongs to whichever line has most of it, and an array has its name besides.
  const block_group& group = changed.shown();
  return before == 0 || are_one_line(lines) || holding_the_rise == 1 || is_overhead(group.role) ||
         group.name != group.site.own.function;
}

// Of a line's stacks the largest is shown, unless another is the one that rose.
const call_site& site_behind(const owner& changed, const block_group& line, number which) {
  if (line.stacks.size() < 2 || changed.before.stacks.empty() || which == number::growth)
    return line.site;
  std::map<std::string_view, double> before;
  for (const stack_figures& stack : changed.before.stacks)
    before[stack.id] += stack.peak + stack.spread;
  const auto rise_of = [&](const stack_figures& stack) { return stack.peak - before[stack.id]; };
  const stack_figures& risen = *std::ranges::max_element(line.stacks, {}, rise_of);
  return risen.site && rise_of(risen) > 0 ? *risen.site : line.site;
}

// What the driver holds for itself has no line, but the objects that it holds it for have.
void add_objects_that_rose(culprit& found, const std::vector<owner>& owners) {
  std::vector<suspect> objects;
  for (const owner& each : owners) {
    const block_group& group = each.shown();
    if (counts_bytes(group.measure) || group.measure == gauge::events || !group.site.has_line() ||
        each.change_in(number::peak) < several_blocks || objects.size() == 2)
      continue;
    objects.push_back(
        {group.range, group.name, group.place,
         fmt::format("{:.0f} {} at most (baseline {:.0f})", each.level_now(number::peak),
                     name_of(group.measure), each.level_before(number::peak)),
         group.site});
  }
  found.suspects.insert(found.suspects.begin() + 1, objects.begin(), objects.end());
}

// Why a group of blocks may be what the count leaves out.
struct drift_evidence {
  int weight = 0;
  std::vector<std::string> reasons;
};

// How much each clue tells. A gap can have many small explanations, so the weights add up.
namespace weight {
constexpr int often_forgotten = 1;  // true of every pointer table, gap or no gap
constexpr int changed = 2;          // but the count may have changed with it
constexpr int declared_uncounted = 3;
constexpr int same_size = 4;  // a match to the byte is seldom chance
// An array explains a gap in `measured` only if no overhead does, so this outweighs a new array
// of just the right size.
constexpr int large_overhead = 8;
}  // namespace weight

// It holds `live` bytes where the gap was measured, and held `before` in the baseline.
drift_evidence weigh_evidence(const block_group& group, double live, double before, double gap,
                              double past_limit, bool has_baseline) {
  drift_evidence found;
  const auto add_clue = [&](int clue_weight, std::string reason) {
    found.weight += clue_weight;
    found.reasons.push_back(std::move(reason));
  };
  const bool is_array = is_exact(group.measure);
  const double change = live - before;
  if (has_baseline && is_array && before == 0) add_clue(weight::changed, "not in the baseline");
  if (before > 0 && change > 0) add_clue(weight::changed, "was " + format_bytes(before));
  if (group.role == block_role::uncounted)
    add_clue(weight::declared_uncounted, "marked as not counted");
  if (group.role == block_role::pointer_table)
    add_clue(weight::often_forgotten, "a deep copy's pointers");
  if (live == gap || (before > 0 && change == past_limit))
    add_clue(weight::same_size, "equals the gap");
  if (!is_array && change >= past_limit / 2) add_clue(weight::large_overhead, "most of the gap");
  return found;
}

using owners_rise = std::pair<double, const owner*>;

}  // namespace

std::string holdings_of(const block_group& group, number which) {
  // What grows may still be freed at the end, as a cache is.
  const double left = group.bytes.or_zero(number::left);
  const bool was_freed = left == 0 || left < group.bytes.or_zero(number::steady);
  if (which == number::growth && was_freed) which = number::peak;
  const bool at_end = which == number::growth || which == number::left;
  const double held = group.bytes.or_zero(at_end ? number::left : which);
  // Rounding can rise from below nothing, where it gives back what other ranges took.
  if (held <= 0) return "";
  std::string level = format_level(group.measure, held);
  const std::int64_t blocks = at_end ? group.blocks_left : group.most_blocks;
  if (!counts_bytes(group.measure)) return level + " live";
  if (is_overhead(group.role) && !group.site.stack.empty()) return level + " of rounding";
  if (blocks == 0 || (!at_end && which != number::peak)) return level;
  return fmt::format("{} {}, {}", count_of(blocks, "block"), at_end ? "live" : "at most", level);
}

suspect suspect_for(const owner& changed, number which) {
  const block_group& line = line_behind(changed, which);
  if (is_sure_of_line(changed, which)) {
    const call_site& site = site_behind(changed, line, which);
    return {line.range, line.name, line.place, holdings_of(line, which), site};
  }
  return {line.range, changed.stored[0]->name, "",
          fmt::format("one of {} lines that the baseline does not tell apart",
                      lines_that_may_have_changed(changed, which).size())};
}

std::string pool_title(const owner& memory) {
  const block_group& group = memory.shown();
  if (group.role == block_role::cache) return "the cache of pinned blocks";
  if (group.role == block_role::idle_pool) return "the driver's pool";
  return group.name == group_name_of_pool("") ? group.name : group.name + "'s pool";
}

culprit culprit_of_pool(const owner& memory, const measurement& now, const measurement* then) {
  std::map<std::string_view, double> rises;
  for (const block_group* line : memory.lines)
    rises[line->statement] += line->bytes.or_zero(number::peak);
  for (const block_group* line : memory.stored)
    rises[line->statement] -= line->bytes.or_zero(number::peak);
  const auto rise_of = [&](const block_group* line) {
    return std::pair(rises[line->statement], line->bytes[number::peak]);
  };
  std::vector<const block_group*> lines = memory.lines;
  std::ranges::stable_sort(lines, std::greater{}, rise_of);
  culprit found{.range = memory.shown().range, .cause = cause_of(memory.shown())};
  for (auto next = lines.begin(); next != lines.end() && found.suspects.size() < most_suspects;) {
    const block_group* line = *next;
    if (rise_of(line).first < rise_of(lines[0]).first / 4) break;
    double took = 0;
    for (; next != lines.end() && (*next == line || are_one_line({line, *next})); ++next)
      took += (*next)->bytes.or_zero(number::peak);
    found.suspects.push_back({line->range, line->site.has_line() ? "" : line->name, line->place,
                              "took " + format_bytes(took), line->site});
  }
  const double delayed_before = then != nullptr && then->delayed ? then->delayed->chunks : 0;
  if (now.delayed && now.delayed->chunks >= delayed_before + several_blocks &&
      memory.shown().role == block_role::pool) {
    found.suspects.insert(
        found.suspects.begin(),
        {.detail = fmt::format("holds freed blocks back, and the pool grew after it {:.0f} times",
                               now.delayed->chunks),
         .site = now.delayed->site});
  }
  return found;
}

// Leaked bytes bring rounding and idle pages with them, but never kernel stacks. Leaked objects
// bring only what the driver holds for them, and mappings the memory that they show.
const debt_entry* debt_behind(const culprit& effect, std::span<const debt_entry> debts) {
  const auto found = std::ranges::find_if(debts, [&](const debt_entry& debt) {
    if (!is_exact(debt.measure)) return false;
    if (effect.cause.measure != gauge::measured) return debt.cause == effect.cause;
    if (debt.range != effect.range) return false;
    if (effect.cause.overhead == block_role::imported) return debt.measure == gauge::ipc_mappings;
    return counts_bytes(debt.measure) != (effect.cause.overhead == block_role::driver);
  });
  return found != debts.end() ? &*found : nullptr;
}

culprit_finder::culprit_finder(const std::vector<owner>& owners)
    : owners_(owners),
      has_baseline_(
          std::ranges::any_of(owners_, [](const owner& each) { return !each.stored.empty(); })) {}

std::vector<culprit> culprit_finder::compare(std::span<const owner* const> owners, number which,
                                             reader rise_of, double noise) const {
  struct tally {
    culprit found;
    std::vector<owners_rise> rises;
  };
  std::map<std::string_view, tally> by_range;
  for (const owner* each : owners) {
    const double rise = rise_of(*each, which);
    tally& range = by_range[each->shown().range];
    if (rise > noise) range.rises.emplace_back(rise, each);
    const bool is_lost = which == number::growth || which == number::left;
    if (is_lost && rise < 0) continue;  // a mended one pays for no new one
    range.found.value += each->level_now(which);
    range.found.before += each->level_now(which) - rise;
  }
  std::vector<culprit> culprits;
  for (auto& [path, range] : by_range) {
    if (range.rises.empty() || range.found.value <= range.found.before) continue;
    range.found.range = path;
    std::ranges::stable_sort(range.rises, std::greater{}, &owners_rise::first);
    const block_group& first = line_behind(*range.rises.front().second, which);
    range.found.cause = cause_of(first);
    range.found.block_bytes = static_cast<double>(first.block_bytes);
    for (const auto& [rise, each] : first_of(range.rises, most_suspects))
      range.found.suspects.push_back(suspect_for(*each, which));
    culprits.push_back(std::move(range.found));
  }
  std::ranges::stable_sort(culprits, std::greater{},
                           [](const culprit& each) { return each.value - each.before; });
  if (!culprits.empty() && culprits[0].cause.overhead == block_role::driver)
    add_objects_that_rose(culprits[0], owners_);
  return culprits;
}

std::vector<culprit> culprit_finder::risen(gauge measure, number which, const std::string& within,
                                           double noise) const {
  const std::vector<const owner*> owners = owners_that_explain(owners_, measure, within);
  // Rounding comes and goes with the blocks, so only its share of the gauge's peak tells anything.
  std::vector<culprit> culprits;
  if (is_exact(measure) || which != number::peak)
    culprits = compare(owners, which, rise_past_leeway, noise);
  // A peak also rises when blocks of unchanged size come to overlap.
  return culprits.empty() && which == number::peak ? compare(owners, which, rise_of_share, noise)
                                                   : culprits;
}

culprit culprit_finder::largest(gauge measure, number which, const std::string& within) const {
  const auto all_of_it = [](const owner& each, number level) { return each.level_now(level); };
  std::vector<culprit> culprits =
      compare(owners_that_explain(owners_, measure, within), which, all_of_it, 0);
  if (culprits.empty()) return {.range = within, .cause = cause_in_range(measure, within)};
  // Beside a baseline, size is no evidence against a line. Growth always is.
  if (has_baseline_ && which != number::growth)
    std::erase_if(culprits.front().suspects,
                  [](const suspect& each) { return !each.site.stack.empty(); });
  return culprits.front();
}

culprit culprit_finder::likeliest(gauge measure, number which, const std::string& within,
                                  double noise) const {
  std::vector<culprit> culprits = risen(measure, which, within, noise);
  if (culprits.empty() && noise > 0) culprits = risen(measure, which, within);
  // The lowest level of a total may rise though that of no owner does.
  if (culprits.empty() && which == number::steady) culprits = risen(measure, number::peak, within);
  // A total may grow though no owner grows faster than it did.
  const auto late_rise = [](const owner& each, number) {
    return each.now.bytes.late_rise - each.before.bytes.late_rise;
  };
  if (culprits.empty() && which == number::growth)
    culprits = compare(owners_that_explain(owners_, measure, within), which, late_rise, 0);
  return culprits.empty() ? largest(measure, which, within) : culprits.front();
}

culprit culprit_finder::likeliest_in_steps(gauge measure, double noise) const {
  std::vector<owner> in_steps;
  std::ranges::copy_if(owners_, std::back_inserter(in_steps), may_live_in_steps);
  const std::vector<culprit> culprits =
      culprit_finder(in_steps).risen(measure, number::peak, "", noise);
  if (!culprits.empty()) return culprits.front();
  // What stays is part of every peak, and may be all that has risen.
  return risen(measure, number::peak).empty()
             ? likeliest(measure, number::steady, "", steady_timing)
             : likeliest(measure, number::peak, "", noise);
}

culprit culprit_finder::of_drift(gauge measure, number which, double gap, double rise) const {
  struct candidate {
    const owner* held_by = nullptr;
    double live = 0;
    double change = 0;
    drift_evidence evidence;
  };
  std::vector<candidate> candidates;
  for (const owner& each : owners_) {
    const block_group& group = each.shown();
    const double live = share_of_gauge(each.now, which);
    if (live <= 0 || (!explains(group.measure, measure) && group.measure != gauge::managed))
      continue;
    const double before = share_of_gauge(each.before, which);
    candidates.push_back({&each, live, live - before,
                          weigh_evidence(group, live, before, gap, rise, has_baseline_)});
  }
  if (candidates.empty()) return likeliest(measure, which);

  // Those with evidence against them if there are any, and otherwise simply the largest.
  const auto has_evidence = [](const candidate& each) { return each.evidence.weight > 0; };
  if (std::ranges::any_of(candidates, has_evidence))
    std::erase_if(candidates, std::not_fn(has_evidence));
  std::ranges::stable_sort(candidates, std::greater{}, [&](const candidate& each) {
    return std::pair(each.evidence.weight, has_evidence(each) ? each.change : each.live);
  });

  const block_group& first = line_behind(*candidates.front().held_by, which);
  culprit found{.range = first.range, .cause = cause_of(first)};
  for (const candidate& each : first_of(candidates, most_suspects)) {
    suspect& named = found.suspects.emplace_back(suspect_for(*each.held_by, which));
    named.detail = format_bytes(each.live) + ", " +
                   (has_evidence(each) ? join(each.evidence.reasons, ", ") : "among the largest");
  }
  return found;
}

}  // namespace vramledger
