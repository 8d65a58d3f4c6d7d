#pragma once

#include <string>
#include <vector>

#include "ledger/catalog/range_table.hpp"
#include "ledger/state.hpp"

// Names that differ only by a counter are one range, but the first of them were booked before that
// was known. This joins the rows that show one path, and their accounts.

namespace vramledger {

struct joined_ranges {
  struct range {
    std::string path;
    std::int64_t calls = 0;
    bool is_of_a_library = false;
  };

  std::vector<range> ranges;        // the root first
  std::vector<std::size_t> by_row;  // for each row of the table, its place in `ranges`
};

joined_ranges join_ranges(const range_table& rows);

// An account, with the turns of all that were joined into it.
struct joined_account {
  account sum;
  std::vector<const turn_timeline*> timelines;
};

// One device's sites and ranges, without the root, in the order of their first use. `range` is a
// place in `ranges.ranges`, and `at_gauge_peak` is up to date.
std::vector<joined_account> join_accounts(const ledger_state& state, const joined_ranges& ranges,
                                          device_id device);

// Levels add up. Peaks do not, so the joined peak is the highest level that is known to have been.
void absorb(joined_account& whole, const joined_account& other, const clock_state& clock);

}  // namespace vramledger
