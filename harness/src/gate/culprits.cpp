#include "gate/culprits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "gate/drift_evidence.hpp"
#include "gate/policy.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

bool explains(const block_group& group, gauge measure) {
  return group.measure == measure ||
         (measure == gauge::measured && group.measure == gauge::allocated);
}

double own_figure(const holdings& held, number which) {
  return held.bytes.or_zero(which);
}

double share_of_gauge(const holdings& held, number which) {
  return which == number::peak ? held.at_peak : held.bytes.or_zero(which);
}

// The owners of one gauge in a range and below it.
void add_owners_within(std::vector<const owner*>& found, const std::vector<owner>& owners,
                       gauge measure, std::string_view within) {
  const auto position_of = [](const owner& each) {
    return std::pair(each.shown().measure, std::string_view(each.shown().range));
  };
  const auto add_between = [&](std::string_view first, std::string_view last) {
    const auto end = std::ranges::upper_bound(owners, std::pair(measure, last), {}, position_of);
    auto each = std::ranges::lower_bound(owners, std::pair(measure, first), {}, position_of);
    for (; each < end; ++each) found.push_back(&*each);
  };
  constexpr const char* after_all_text = "\xff";  // no UTF-8 holds this byte
  if (within.empty()) return add_between("", after_all_text);
  const std::string below = std::string(within) + "/";
  add_between(within, within);
  add_between(below, below + after_all_text);
}

std::vector<const owner*> owners_that_explain(const std::vector<owner>& owners, gauge measure,
                                              std::string_view within) {
  std::vector<const owner*> found;
  if (measure == gauge::measured) add_owners_within(found, owners, gauge::allocated, within);
  add_owners_within(found, owners, measure, within);
  return found;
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
  const double before = own_figure(changed.before, which);
  const std::vector<const block_group*> lines = lines_that_may_have_changed(changed, which);
  const auto holding_the_rise = std::ranges::count_if(lines, [&](const block_group* line) {
    return line->bytes.or_zero(which) == changed.change_in(which);
  });
  // Rounding belongs to whichever line has most of it, and an array has its name besides.
  const block_group& group = changed.shown();
  return before == 0 || are_one_line(lines) || holding_the_rise == 1 || is_overhead(group.role) ||
         group.name != group.site.own.function;
}

double late_rise_of(const holdings& held, number) {
  return held.bytes.late_rise;
}

// A temporary of the steps is made again and again, and what stays has a steady level.
bool may_live_in_steps(const owner& each) {
  return each.now.bytes.or_zero(number::steady) > 0 ||
         std::ranges::any_of(each.lines, [](const block_group* line) {
           return line->blocks_made > line->most_blocks;
         });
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
  if (is_sure_of_line(changed, which))
    return {line.range, line.name, line.place, holdings_of(line, which), line.site};
  return {line.range, changed.stored[0]->name, "",
          fmt::format("one of {} lines that the baseline does not tell apart",
                      lines_that_may_have_changed(changed, which).size())};
}

culprit_finder::culprit_finder(std::vector<owner> owners)
    : owners_(std::move(owners)),
      has_baseline_(
          std::ranges::any_of(owners_, [](const owner& each) { return !each.stored.empty(); })),
      numbered_(numbered_owners_among(owners_)) {
  for (const numbered_owner& family : numbered_) {
    for (const owner* member : family.members) shared_causes_[member] = cause_of(family.sum);
  }
}

cause_id culprit_finder::cause_behind(const owner& changed, number which) const {
  const auto shared = shared_causes_.find(&changed);
  return shared != shared_causes_.end() ? shared->second : cause_of(line_behind(changed, which));
}

std::vector<culprit> culprit_finder::compare(gauge measure, number which, const std::string& within,
                                             reader value_of, double noise) const {
  struct tally {
    culprit found;
    std::vector<owners_rise> rises;
  };
  std::map<std::string_view, tally> by_range;
  for (const owner* each : owners_that_explain(owners_, measure, within)) {
    const double rise = value_of(each->now, which) - value_of(each->before, which);
    tally& range = by_range[each->shown().range];
    if (rise > noise) range.rises.emplace_back(rise, each);
    const bool is_lost = which == number::growth || which == number::left;
    if (is_lost && rise < 0) continue;  // a mended one pays for no new one
    range.found.value += value_of(each->now, which);
    range.found.before += value_of(each->before, which);
  }

  std::vector<culprit> culprits;
  for (auto& [path, range] : by_range) {
    if (range.rises.empty() || range.found.value <= range.found.before) continue;
    range.found.range = path;
    std::ranges::stable_sort(range.rises, std::greater{}, &owners_rise::first);
    range.found.cause = cause_behind(*range.rises.front().second, which);
    for (const auto& [rise, each] : first_of(range.rises, most_suspects))
      range.found.suspects.push_back(suspect_for(*each, which));
    culprits.push_back(std::move(range.found));
  }
  std::ranges::stable_sort(culprits, std::greater{},
                           [](const culprit& each) { return each.value - each.before; });
  return culprits;
}

std::vector<culprit> culprit_finder::risen(gauge measure, number which, const std::string& within,
                                           double noise) const {
  // Rounding comes and goes with the blocks, so only its share of the gauge's peak tells anything.
  std::vector<culprit> culprits =
      compare(measure, which, within, is_exact(measure) ? own_figure : share_of_gauge, noise);
  // A peak also rises when blocks of unchanged size come to overlap.
  return culprits.empty() ? compare(measure, which, within, share_of_gauge, noise) : culprits;
}

// For a total that grows though no owner grows faster than it did.
std::vector<culprit> culprit_finder::risen_over_the_steps(gauge measure) const {
  for (const auto& [sum, members] : numbered_) {
    if (!explains(sum, measure)) continue;
    return {{.range = sum.range,
             .cause = cause_of(sum),
             .suspects = {
                 {sum.range, sum.name, sum.place, holdings_of(sum, number::growth), sum.site}}}};
  }
  return compare(measure, number::growth, "", late_rise_of, 0);
}

culprit culprit_finder::largest(gauge measure, number which, const std::string& within) const {
  std::vector<owner> as_if_new;
  for (const owner* each : owners_that_explain(owners_, measure, within)) {
    if (!each->lines.empty()) as_if_new.push_back({.lines = each->lines, .now = each->now});
  }
  std::vector<culprit> culprits =
      culprit_finder(std::move(as_if_new)).compare(measure, which, within, own_figure, 0);
  if (culprits.empty()) return {.range = within, .cause = cause_in_range(measure, within)};
  // Beside a baseline, size is no evidence against a line. Growth always is.
  if (has_baseline_ && which != number::growth) {
    std::erase_if(culprits.front().suspects,
                  [](const suspect& each) { return !each.site.stack.empty(); });
  }
  return culprits.front();
}

culprit culprit_finder::likeliest(gauge measure, number which, const std::string& within,
                                  double noise) const {
  std::vector<culprit> culprits = risen(measure, which, within, noise);
  if (culprits.empty() && noise > 0) culprits = risen(measure, which, within);
  if (culprits.empty() && which == number::growth) culprits = risen_over_the_steps(measure);
  return culprits.empty() ? largest(measure, which, within) : culprits.front();
}

culprit culprit_finder::likeliest_in_steps(gauge measure, double noise) const {
  std::vector<owner> in_steps;
  std::ranges::copy_if(owners_, std::back_inserter(in_steps), may_live_in_steps);
  std::vector<culprit> culprits =
      culprit_finder(std::move(in_steps)).risen(measure, number::peak, "", noise);
  if (!culprits.empty()) return culprits.front();
  // What stays is part of every peak, and may be all that has risen.
  return risen(measure, number::peak).empty()
             ? likeliest(measure, number::steady, "", steady_allowance)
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
    if (live <= 0 || !(explains(group, measure) || explains(group, gauge::managed))) continue;
    const double before = share_of_gauge(each.before, which);
    candidates.push_back({&each, live, live - before,
                          weigh_evidence(group, live, before, {gap, rise, has_baseline_})});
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
