#include "gate/drift_evidence.hpp"

#include "support/text.hpp"

namespace vramledger {
namespace {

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

}  // namespace

drift_evidence weigh_evidence(const block_group& group, double live, double before,
                              const drift_gap& gap) {
  drift_evidence found;
  const auto add_clue = [&](int clue_weight, std::string reason) {
    found.weight += clue_weight;
    found.reasons.push_back(std::move(reason));
  };
  const bool is_array = is_exact(group.measure);
  const double change = live - before;
  if (gap.has_baseline && is_array && before == 0) add_clue(weight::changed, "not in the baseline");
  if (before > 0 && change > 0) add_clue(weight::changed, "was " + format_bytes(before));
  if (group.role == block_role::uncounted)
    add_clue(weight::declared_uncounted, "marked as not counted");
  if (group.role == block_role::pointer_table)
    add_clue(weight::often_forgotten, "a deep copy's pointers");
  if (live == gap.bytes || (before > 0 && change == gap.past_limit))
    add_clue(weight::same_size, "equals the gap");
  if (!is_array && change >= gap.past_limit / 2)
    add_clue(weight::large_overhead, "most of the gap");
  return found;
}

}  // namespace vramledger
