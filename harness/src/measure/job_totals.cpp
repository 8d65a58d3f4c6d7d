#include "measure/job_totals.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>

namespace vramledger {
namespace {

struct card_use {
  std::int64_t from = 0;  // in any unit of time, as long as all uses share it
  std::int64_t until = INT64_MAX;
  double bytes = 0;
};

struct overlap {
  double bytes = 0;
  std::int64_t users = 0;
  auto operator<=>(const overlap&) const = default;
};

overlap largest_overlap(const std::vector<card_use>& uses) {
  overlap largest;
  for (const card_use& newest : uses) {
    overlap sum;
    for (const card_use& each : uses) {
      if (&each == &newest || (each.from <= newest.from && newest.from < each.until))
        sum = {.bytes = sum.bytes + each.bytes, .users = sum.users + 1};
    }
    largest = std::max(largest, sum);
  }
  return largest;
}

}  // namespace

// Whether two short processes hold their contexts at the same time is a matter of chance. So a
// baseline stores the worst case that their lifetimes allow, and a run is judged by what happened.
void add_card_totals(std::span<measured_run> entries,
                     std::span<const process_facts* const> processes) {
  const std::int64_t tick = 1'000'000'000 / sysconf(_SC_CLK_TCK);
  std::map<std::string_view, std::vector<std::size_t>> by_card;
  for (std::size_t entry = 0; entry < entries.size(); ++entry)
    by_card[entries[entry].device.uuid].push_back(entry);
  for (const auto& [card, sharers] : by_card) {
    if (sharers.size() < 2) continue;
    std::vector<card_use> contexts;
    std::vector<card_use> lives;
    for (const std::size_t entry : sharers) {
      const process_facts& facts = *processes[entry];
      const double bytes = card_bytes_needed(entries[entry].figures);
      if (facts.rank >= 0) {  // the ranks of a job are meant to run at the same time
        contexts.push_back({.bytes = bytes});
        lives.push_back({.bytes = bytes});
        continue;
      }
      // A killed process has no end time. It may have lived on, but only its start is certain.
      const std::int64_t end = facts.end_time > 0 ? facts.end_time : INT64_MAX;
      contexts.push_back(
          {.from = facts.first_context_time, .until = facts.end_time, .bytes = bytes});
      lives.push_back({.from = facts.start_ticks, .until = end / tick, .bytes = bytes});
    }
    const overlap actual = largest_overlap(contexts);
    entries[sharers.front()].card = {
        .at_once = actual.bytes,
        .at_worst = std::max(actual.bytes, largest_overlap(lives).bytes),
        .users = actual.users};
  }
}

}  // namespace vramledger
