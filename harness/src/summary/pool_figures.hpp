#pragma once

#include "summary/account_figures.hpp"

namespace vramledger {

// Adds the pools that were seen into, and the gauges net of what is set aside.
void add_pools(measurement& result, const ledger_state& state, device_id device,
               const account_reader& reader);

// Whether a pool's memory is known, but its blocks are not.
inline bool is_blind(const pool_row& pool) {
  return pool.has_reported == 0 || pool.is_lost != 0;
}

}  // namespace vramledger
