#include "gate/numbered_ranges.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace vramledger {
namespace {

// Fewer may be late workspaces that happen to have numbers.
constexpr std::ptrdiff_t least_late_members = 3;

bool rises_late(const owner* each) {
  return each->now.bytes.late_rise > 0;
}

block_group sum_of(const std::vector<const owner*>& members) {
  block_group sum = members.back()->shown();
  sum.range = with_stars(members.front()->shown().range, sum.range);
  sum.blocks_left = sum.most_blocks = 0;
  holdings held;
  for (const owner* each : members) {
    for (const block_group* line : each->lines) {
      held.add(*line);
      sum.blocks_left += line->blocks_left;
      sum.most_blocks += line->most_blocks;
    }
  }
  sum.bytes = held.bytes;
  return sum;
}

}  // namespace

std::vector<numbered_owner> numbered_owners_among(const std::vector<owner>& owners) {
  std::map<std::tuple<gauge, std::string, std::string_view, std::string_view>,
           std::vector<const owner*>>
      alike;
  for (const owner& each : owners) {
    const block_group& group = each.shown();
    if (each.lines.empty() || !is_exact(group.measure) || each.now.bytes[number::growth] > 0)
      continue;
    alike[{group.measure, with_stars(group.range), group.name, group.statement}].push_back(&each);
  }
  std::vector<numbered_owner> found;
  for (auto& [likeness, members] : alike) {
    if (std::ranges::count_if(members, rises_late) < least_late_members) continue;
    block_group sum = sum_of(members);
    found.push_back({std::move(sum), std::move(members)});
  }
  std::ranges::stable_sort(found, std::greater{},
                           [](const numbered_owner& each) { return each.sum.bytes.late_rise; });
  return found;
}

}  // namespace vramledger
