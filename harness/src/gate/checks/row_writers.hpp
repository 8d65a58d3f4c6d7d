#pragma once

#include "gate/checks/table.hpp"

// The parts that a table is filled by.

namespace vramledger {

// An owner that already grew in the baseline, as debt does and an array that is resized, may go on
// at that rate. This is what the rate comes to in a run of another length.
struct accepted_rise {
  double stored = 0;    // bytes, over the baseline's run
  double expected = 0;  // over this run
  double found = 0;
  double bytes_per_turn = 0;  // bytes by which it rises at a time
  double count_error = 0;     // by which counting whole blocks may put `found` above `expected`
  double level_error = 0;  // the same for one of the owner's levels; 0 in a run of the same length
};

// None if the owner did not grow in both runs.
std::optional<accepted_rise> accepted_rise_of(const owner& each, const table& compared);

// For each turn in which a line grows.
double bytes_in_a_turn(const lasting_rise& rise);

// Gives each owner the room that its baseline is evidence for. A new or steady one gets none.
void add_owner_allowances(std::vector<owner>& owners, const table& compared);

// A total may rise by what its varying owners rose within their leeway, and by no more.
void allow_for_owners(row& total, const table& compared);

// A leak also moves `measured`, by its rounding or by what the driver holds for it. Where this GPU
// has not measured a debt yet, that much is allowed.
void allow_for_debt(row& total, const table& compared);

// For what is set aside: each pool's idle memory, the cache of pinned blocks, and tuning.
void add_pool_rows(table& into);

// With no baseline, only leaks get rows.
void add_trend_rows(table& into, gauge measure);

}  // namespace vramledger
