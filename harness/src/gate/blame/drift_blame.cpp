// Guesses which arrays a program's own count of its memory leaves out.

#include <algorithm>
#include <functional>

#include "common/support/text.hpp"
#include "gate/blame/blame_finder.hpp"

namespace vramledger {
namespace {

// Why a group of blocks may be what the count leaves out.
struct drift_evidence {
  int weight = 0;
  std::vector<std::string> reasons;
};

// The weight of each clue. An owner's clues add up.
namespace weight {
constexpr int often_forgotten = 1;  // true of every pointer table, gap or no gap
constexpr int changed = 2;          // but the count may have changed with it
constexpr int declared_uncounted = 3;
constexpr int same_size = 4;  // a match to the byte is seldom chance
// An array explains a gap in `measured` only if no overhead does, so this outweighs a new array
// of just the right size.
constexpr int large_overhead = 8;
}  // namespace weight

// The group holds `live` bytes where the gap was measured, and held `stored` in the baseline.
drift_evidence weigh_evidence(const block_group& group, double live, double stored, double gap,
                              double past_limit, bool has_baseline) {
  drift_evidence found;
  const auto add_clue = [&](int clue_weight, std::string reason) {
    found.weight += clue_weight;
    found.reasons.push_back(std::move(reason));
  };
  const bool is_array = is_exact(group.measure);
  const double change = live - stored;
  if (has_baseline && is_array && stored == 0) add_clue(weight::changed, "not in the baseline");
  if (stored > 0 && change > 0) add_clue(weight::changed, "was " + format_bytes(stored));
  if (group.role == block_role::uncounted)
    add_clue(weight::declared_uncounted, "marked as not counted");
  if (group.role == block_role::pointer_table)
    add_clue(weight::often_forgotten, "a deep copy's pointers");
  if (live == gap || (stored > 0 && change == past_limit))
    add_clue(weight::same_size, "equals the gap");
  if (!is_array && change >= past_limit / 2) add_clue(weight::large_overhead, "most of the gap");
  return found;
}

}  // namespace

blamed_range blame_finder::of_drift(gauge measure, number which, double gap, double rise) const {
  struct candidate {
    const owner* held_by = nullptr;
    double live = 0;
    double change = 0;
    drift_evidence evidence;
  };
  std::vector<candidate> candidates;
  for (const owner& each : owners_) {
    const block_group& group = each.shown();
    const double live = each.now.share_of(which);
    if (live <= 0 || (!explains(group.measure, measure) && group.measure != gauge::managed))
      continue;
    const double stored = each.stored.share_of(which);
    candidates.push_back(
        {.held_by = &each,
         .live = live,
         .change = live - stored,
         .evidence = weigh_evidence(group, live, stored, gap, rise, has_baseline_)});
  }
  if (candidates.empty()) return likeliest(measure, which);

  // Name the owners that have a clue against them, or else the largest.
  const auto has_evidence = [](const candidate& each) { return each.evidence.weight > 0; };
  if (std::ranges::any_of(candidates, has_evidence))
    std::erase_if(candidates, std::not_fn(has_evidence));
  std::ranges::stable_sort(candidates, std::greater{}, [&](const candidate& each) {
    return std::pair(each.evidence.weight, has_evidence(each) ? each.change : each.live);
  });

  const block_group& first = line_behind(*candidates.front().held_by, which);
  blamed_range found{.range = first.range, .cause = cause_of(first)};
  for (const candidate& each : first_of(candidates, most_suspects)) {
    suspect& named = found.suspects.emplace_back(suspect_for(*each.held_by, which));
    named.detail = format_bytes(each.live) + ", " +
                   (has_evidence(each) ? join(each.evidence.reasons, ", ") : "among the largest");
  }
  return found;
}

}  // namespace vramledger
