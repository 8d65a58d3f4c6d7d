#include "predict/recording/free_order.hpp"

#include <algorithm>
#include <deque>
#include <functional>
#include <map>

namespace vramledger {

void sort_frees(std::span<trace_event> events) {
  for (auto start = events.begin(); start != events.end();) {
    start = std::find_if(start, events.end(), std::mem_fn(&trace_event::is_free));
    const auto end = std::find_if_not(start, events.end(), std::mem_fn(&trace_event::is_free));
    std::map<std::uint32_t, std::uint32_t> newest_blocks;
    for (const trace_event& each : std::span(start, end))
      newest_blocks[each.site] = std::max(newest_blocks[each.site], each.block);
    std::ranges::sort(start, end, std::greater{}, [&](const trace_event& each) {
      return std::pair(newest_blocks[each.site], each.block);
    });
    start = end;
  }
}

std::vector<free_choices> choices_of_frees(const std::vector<trace_event>& events) {
  std::vector<free_choices> choices(events.size());
  std::map<std::uint32_t, std::deque<std::int64_t>> sizes_by_site;
  for (const trace_event& change : events) {
    std::deque<std::int64_t>& live = sizes_by_site[change.site];
    if (!change.is_free()) {
      live.push_back(change.bytes);
      continue;
    }
    const free_choices& made =
        choices[change.block] = {.can_be_newest = live.back() == -change.bytes,
                                 .can_be_oldest = live.front() == -change.bytes,
                                 .is_the_last = live.size() == 1};
    live.erase(made.can_be_newest ? live.end() - 1 : std::ranges::find(live, -change.bytes));
  }
  return choices;
}

}  // namespace vramledger
