#pragma once

#include <string>
#include <vector>

#include "ledger/catalog/range_table.hpp"
#include "ledger/state.hpp"

// Names that differ only by a counter are one range, but the first few got their own rows before
// that was known. This joins the rows that show the same path, and their accounts.

namespace vramledger {

struct joined_ranges {
  struct range {
    std::string path;
    std::int64_t calls = 0;
    bool belongs_to_library = false;
  };

  std::vector<range> ranges;        // the root first
  std::vector<std::size_t> by_row;  // for each row of the table, an index into `ranges`
};

joined_ranges join_ranges(const range_table& rows);

// The sum of several accounts, with the turn timelines of them all.
struct joined_account {
  account sum;
  std::size_t range = 0;  // an index into `joined_ranges::ranges`
  std::vector<const turn_timeline*> timelines;
};

// One device's sites and ranges in the order of their first use, without the gauges' totals. Each
// `at_gauge_peak` is up to date.
std::vector<joined_account> join_accounts(const ledger_state& state, const joined_ranges& ranges,
                                          device_id device);

// Adds `other` to `whole`. Levels add up, but peaks may not have coincided, so the joined peak is
// the highest level that the sum is known to have reached.
void absorb(joined_account& whole, const joined_account& other, const clock_state& clock);

}  // namespace vramledger
