#pragma once

#include "gate/checks/table.hpp"

// The functions that fill a table with rows and allowances. They are private to the gate.

namespace vramledger {

// An owner that already grew in the baseline, such as a debt or a resized array, may go on at that
// rate. If it gained 10 MiB in 100 steps there, 20 MiB are expected in 200 steps.
struct accepted_rise {
  double stored = 0;    // bytes gained over the baseline's run
  double expected = 0;  // the same rate, over the length of this run
  double found = 0;     // bytes gained over this run
  double bytes_per_turn = 0;
  double count_error = 0;  // how far `found` may exceed `expected`, as blocks are whole
  double level_error = 0;  // the same for a level; 0 in a run of the same length
};

// None if the owner did not grow in both runs.
std::optional<accepted_rise> accepted_rise_of(const owner& each, const table& compared);

// The bytes that a line gains each time that it grows.
double bytes_in_a_turn(const lasting_rise& rise);

// Sizes each owner's allowances from how it behaved in the baseline. An owner that is new, or whose
// size was fixed, gets none.
void add_owner_allowances(std::vector<owner>& owners, const table& compared);

// Lets a total rise by as much as its owners rose within their own allowances, and by no more.
void allow_for_owners(row& total, const table& compared);

// A leak also raises `measured`, through rounding or the driver's own memory. If a debt was
// accepted without this GPU, that rise has no baseline yet, and is allowed.
void allow_for_debt(row& total, const table& compared);

// Adds rows for the memory that the totals leave out: each pool's idle memory, the cache of pinned
// blocks, and autotuning.
void add_pool_rows(table& into);

// Adds rows for a program's lines that leak, are resized or pile up blocks. With no baseline, only
// leaks get rows.
void add_trend_rows(table& into, gauge measure);

}  // namespace vramledger
