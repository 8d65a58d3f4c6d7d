#include "measure/job_totals.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>

namespace vramledger {
namespace {

struct card_use {
  std::int64_t from = 0;
  std::int64_t until = 0;
  double bytes = 0;
};

// The bytes and the count of those that held most at one moment.
std::pair<double, std::int64_t> most_at_once(const std::vector<card_use>& uses) {
  std::pair<double, std::int64_t> most;
  for (const card_use& newest : uses) {
    std::pair<double, std::int64_t> sum;
    for (const card_use& each : uses) {
      if (&each == &newest || (each.from <= newest.from && newest.from < each.until))
        sum = {sum.first + each.bytes, sum.second + 1};
    }
    most = std::max(most, sum);
  }
  return most;
}

}  // namespace

// Whether two short processes have their contexts at the same time is a matter of chance. So a
// baseline holds the worst that their lives allow, and a run is judged by what did happen.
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
      const std::int64_t end = facts.end_time > 0 ? facts.end_time : INT64_MAX;
      const card_use all_along{0, INT64_MAX, bytes};  // as the ranks of a job are meant to run
      // Of a process that was killed, only its beginning is sure.
      contexts.push_back(
          facts.rank >= 0 ? all_along : card_use{facts.first_context_time, facts.end_time, bytes});
      lives.push_back(facts.rank >= 0 ? all_along : card_use{facts.start_ticks, end / tick, bytes});
    }
    const auto [at_once, users] = most_at_once(contexts);
    entries[sharers.front()].card = {at_once, std::max(at_once, most_at_once(lives).first), users};
  }
}

}  // namespace vramledger
