#pragma once

#include "measure/summary/site_figures.hpp"

namespace vramledger {

// Adds the pools that were seen into, and says whether their memory is set aside.
void add_pools(measurement& result, const ledger_state& state, device_id device);

// Which line finds a pool empty is a matter of chance, so each pool's memory has one trend. The
// line that took most of it gets that.
void add_trends_of_pools(const measurement& result, std::vector<site_figures>& lines,
                         const pile_finder& piles, const account_reader& reader);

// Whether a pool's memory is known, but its blocks are not.
inline bool is_blind(const pool_row& pool) {
  return pool.has_reported == 0 || pool.is_lost != 0;
}

}  // namespace vramledger
