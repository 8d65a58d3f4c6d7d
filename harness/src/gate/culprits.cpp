#include "gate/culprits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "gate/drift_evidence.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

constexpr std::size_t most_suspects = 5;

bool explains(const block_group& group, gauge measure) {
  return !group.suppressed && (group.measure == measure ||
                               (measure == gauge::measured && group.measure == gauge::allocated));
}

double own_figure(const block_group& group, number which) {
  return group.bytes.or_zero(which);
}

double share_of_gauge(const block_group& group, number which) {
  return which == number::peak ? group.at_peak : group.bytes.or_zero(which);
}

// The groups of one gauge in a range and below it. `groups` is sorted by identity.
void add_groups_within(std::vector<const block_group*>& found,
                       const std::vector<block_group>& groups, gauge measure,
                       std::string_view within) {
  const auto position_of = [](const block_group& group) {
    return std::pair(group.measure, std::string_view(group.range));
  };
  const auto add_between = [&](std::string_view first, std::string_view last) {
    const auto end = std::ranges::upper_bound(groups, std::pair(measure, last), {}, position_of);
    auto group = std::ranges::lower_bound(groups, std::pair(measure, first), {}, position_of);
    for (; group < end; ++group) {
      if (!group->suppressed) found.push_back(&*group);
    }
  };
  constexpr const char* after_all_text = "\xff";  // no UTF-8 holds this byte
  if (within.empty()) return add_between("", after_all_text);
  const std::string below = std::string(within) + "/";
  add_between(within, within);
  add_between(below, below + after_all_text);
}

std::vector<const block_group*> groups_that_explain(const std::vector<block_group>& groups,
                                                    gauge measure, std::string_view within) {
  std::vector<const block_group*> found;
  if (measure == gauge::measured) add_groups_within(found, groups, gauge::allocated, within);
  add_groups_within(found, groups, measure, within);
  return found;
}

auto identity_at(const block_group* group) {
  return identity_of(*group);
}

std::string holdings_of(const block_group& group, number which) {
  // What grows may still be freed at the end, as a cache is.
  if (which == number::growth && own_figure(group, number::left) == 0) which = number::peak;
  const bool at_end = which == number::growth || which == number::left;
  std::string level = format_level(group.measure, own_figure(group, at_end ? number::left : which));
  const std::int64_t blocks = at_end ? group.blocks_left : group.most_blocks;
  if (!counts_bytes(group.measure)) return level + " live";
  if (blocks == 0 || (!at_end && which != number::peak)) return level;
  return fmt::format("{} {}, {}", count_of(blocks, "block"), at_end ? "live" : "at most", level);
}

}  // namespace

culprit_finder::culprit_finder(const measurement& now, const measurement* before)
    : has_baseline_(before != nullptr), groups_(merged_by_name(now.blocks)) {
  for (const block_group& group : now.blocks) by_place_.push_back(&group);
  std::ranges::stable_sort(by_place_, {}, identity_at);
  if (before != nullptr) earlier_groups_ = merged_by_name(before->blocks);
}

const block_group* culprit_finder::earlier(const block_group& group) const {
  const auto found = std::ranges::lower_bound(earlier_groups_, identity_of(group), {}, identity_of);
  return found != earlier_groups_.end() && identity_of(*found) == identity_of(group) ? &*found
                                                                                     : nullptr;
}

// Baselines hold no places. Of the places that share a name, take one that holds just the rise,
// else the one that holds most.
suspect culprit_finder::suspect_for(const block_group& group, number which, double rise) const {
  const auto rank = [&](const block_group* part) {
    return std::pair(own_figure(*part, which) == rise, own_figure(*part, which));
  };
  // Two searches, since Clang 14 cannot compile the subrange that equal_range returns.
  const auto identity = identity_of(group);
  const auto first = std::ranges::lower_bound(by_place_, identity, {}, identity_at);
  const auto last = std::ranges::upper_bound(by_place_, identity, {}, identity_at);
  const block_group& shown = **std::ranges::max_element(first, last, {}, rank);
  return {shown.range, shown.name, shown.place, holdings_of(shown, which)};
}

std::vector<culprit> culprit_finder::compare(gauge measure, number which, const std::string& within,
                                             reader value_of, bool against_baseline) const {
  struct tally {
    culprit found;
    std::vector<std::pair<double, const block_group*>> rises;
  };
  std::map<std::string_view, tally> by_range;
  for (const block_group* group : groups_that_explain(groups_, measure, within)) {
    const block_group* then = against_baseline ? earlier(*group) : nullptr;
    tally& range = by_range[group->range];
    range.found.value += value_of(*group, which);
    const double rise = value_of(*group, which) - (then != nullptr ? value_of(*then, which) : 0);
    if (rise > 0) range.rises.emplace_back(rise, group);
  }
  if (against_baseline) {
    for (const block_group* group : groups_that_explain(earlier_groups_, measure, within)) {
      if (const auto range = by_range.find(group->range); range != by_range.end())
        range->second.found.before += value_of(*group, which);
    }
  }

  std::vector<culprit> culprits;
  for (auto& [path, range] : by_range) {
    if (range.rises.empty() || range.found.value <= range.found.before) continue;
    std::ranges::stable_sort(range.rises, std::greater{},
                             [](const auto& rise) { return rise.first; });
    range.rises.resize(std::min(range.rises.size(), most_suspects));
    range.found.range = path;
    range.found.cause = cause_of(*range.rises.front().second);
    for (const auto& [rise, group] : range.rises)
      range.found.suspects.push_back(suspect_for(*group, which, rise));
    culprits.push_back(std::move(range.found));
  }
  std::ranges::stable_sort(culprits, std::greater{},
                           [](const culprit& each) { return each.value - each.before; });
  return culprits;
}

std::vector<culprit> culprit_finder::risen(gauge measure, number which,
                                           const std::string& within) const {
  // Rounding comes and goes with the blocks, so only its share of the gauge's peak tells anything.
  std::vector<culprit> culprits =
      compare(measure, which, within, is_exact(measure) ? own_figure : share_of_gauge, true);
  // A peak also rises when blocks of unchanged size come to overlap.
  return culprits.empty() ? compare(measure, which, within, share_of_gauge, true) : culprits;
}

culprit culprit_finder::likeliest(gauge measure, number which, const std::string& within) const {
  std::vector<culprit> culprits = risen(measure, which, within);
  if (culprits.empty() && which == number::growth) culprits = risen(measure, number::left, within);
  if (culprits.empty()) culprits = compare(measure, number::peak, within, own_figure, false);
  if (culprits.empty()) return {.range = within, .cause = cause_in_range(measure, within)};
  return culprits.front();
}

culprit culprit_finder::of_drift(gauge measure, number which, double gap, double rise) const {
  struct candidate {
    const block_group* group = nullptr;
    double live = 0;
    double change = 0;
    drift_evidence evidence;
  };
  std::vector<candidate> candidates;
  for (const block_group& group : groups_) {
    const double live = share_of_gauge(group, which);
    if (live <= 0 || !(explains(group, measure) || explains(group, gauge::managed))) continue;
    const block_group* then = earlier(group);
    const double before = then != nullptr ? share_of_gauge(*then, which) : 0;
    candidates.push_back({&group, live, live - before,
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

  const block_group& first = *candidates.front().group;
  culprit found{.range = first.range, .cause = cause_of(first)};
  for (const candidate& each : first_of(candidates, most_suspects)) {
    suspect& named = found.suspects.emplace_back(suspect_for(*each.group, which, each.change));
    named.detail = format_bytes(each.live) + ", " +
                   (has_evidence(each) ? join(each.evidence.reasons, ", ") : "among the largest");
  }
  return found;
}

}  // namespace vramledger
