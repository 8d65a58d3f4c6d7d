#include "gate/culprits.hpp"

#include <fmt/core.h>

#include <algorithm>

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

std::string cause_of(const block_group& group) {
  return fmt::format("{}:{}:{}", name_of(group.measure), group.range, group.name);
}

std::string holdings_of(const block_group& group, number which) {
  const bool at_end = which == number::growth || which == number::left;
  std::string level = format_level(group.measure, own_figure(group, at_end ? number::left : which));
  const std::int64_t blocks = at_end ? group.blocks_left : group.most_blocks;
  if (!counts_bytes(group.measure)) return level + " live";
  if (blocks == 0 || (!at_end && which != number::peak)) return level;
  return fmt::format("{} {}, {}", count_of(blocks, "block"), at_end ? "live" : "at most", level);
}

}  // namespace

bool is_within(const std::string& path, const std::string& ancestor) {
  return ancestor.empty() || path == ancestor ||
         (path.starts_with(ancestor) && path[ancestor.size()] == '/');
}

culprit_finder::culprit_finder(const measurement& now, const measurement* before)
    : now_(now), has_baseline_(before != nullptr), groups_(merged_by_name(now.blocks)) {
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
  const auto rank = [&](const block_group& part) {
    return std::pair(own_figure(part, which) == rise, own_figure(part, which));
  };
  const block_group* best = nullptr;
  for (const block_group& part : now_.blocks) {
    if (identity_of(part) == identity_of(group) && (best == nullptr || rank(part) > rank(*best)))
      best = &part;
  }
  const block_group& shown = best != nullptr ? *best : group;
  return {shown.range, shown.name, shown.place, holdings_of(shown, which)};
}

std::vector<culprit> culprit_finder::compare(gauge measure, number which, const std::string& within,
                                             reader value_of, bool against_baseline) const {
  struct tally {
    culprit found;
    std::vector<std::pair<double, const block_group*>> rises;
  };
  std::map<std::string, tally> by_range;
  for (const block_group& group : groups_) {
    if (!explains(group, measure) || !is_within(group.range, within)) continue;
    const block_group* then = against_baseline ? earlier(group) : nullptr;
    tally& range = by_range[group.range];
    range.found.value += value_of(group, which);
    const double rise = value_of(group, which) - (then != nullptr ? value_of(*then, which) : 0);
    if (rise > 0) range.rises.emplace_back(rise, &group);
  }
  for (const block_group& group : earlier_groups_) {
    if (against_baseline && explains(group, measure) && by_range.contains(group.range)) {
      by_range[group.range].found.before += value_of(group, which);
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
  if (culprits.empty())
    return {.range = within, .cause = fmt::format("{}:{}:", name_of(measure), within)};
  return culprits.front();
}

culprit culprit_finder::of_drift(gauge measure, number which, double gap, double rise) const {
  struct candidate {
    int evidence = 0;
    double change = 0;
    const block_group* group = nullptr;
    std::vector<std::string> reasons;
  };
  std::vector<candidate> candidates;
  for (const block_group& group : groups_) {
    const double live = share_of_gauge(group, which);
    if (live <= 0 || !(explains(group, measure) || explains(group, gauge::managed))) continue;
    const block_group* then = earlier(group);
    const double before = then != nullptr ? share_of_gauge(*then, which) : 0;
    candidate& entry = candidates.emplace_back(candidate{0, live - before, &group});
    const auto note = [&](bool holds, int weight, const std::string& reason) {
      if (!holds) return;
      entry.evidence += weight;
      entry.reasons.push_back(reason);
    };
    const bool is_array = is_exact(group.measure);
    note(has_baseline_ && is_array && before == 0, 2, "not in the baseline");
    note(before > 0 && live > before, 2, "was " + format_bytes(before));
    note(group.role == block_role::uncounted, 3, "marked as not counted");
    note(group.role == block_role::pointer_table, 1, "a deep copy's pointers");
    note(live == gap || (before > 0 && entry.change == rise), 4, "equals the gap");
    note(!is_array && 2 * entry.change >= rise, 8, "most of the gap");
  }
  if (candidates.empty()) return likeliest(measure, which);

  std::ranges::stable_sort(candidates, std::greater{}, [&](const candidate& each) {
    return std::pair(each.evidence,
                     each.evidence > 0 ? each.change : share_of_gauge(*each.group, which));
  });
  const block_group& first = *candidates.front().group;
  culprit found{.range = first.range, .cause = cause_of(first)};
  for (const candidate& each : candidates) {
    if (found.suspects.size() == most_suspects ||
        (each.evidence == 0 && candidates.front().evidence > 0))
      break;
    suspect& named = found.suspects.emplace_back(suspect_for(*each.group, which, each.change));
    named.detail = format_bytes(share_of_gauge(*each.group, which)) + ", " +
                   (each.reasons.empty() ? "among the largest" : join(each.reasons, ", "));
  }
  return found;
}

}  // namespace vramledger
