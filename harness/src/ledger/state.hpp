#pragma once

#include <cstdint>

#include "common/data/event.hpp"
#include "ledger/catalog/table.hpp"
#include "ledger/clock_state.hpp"
#include "ledger/turn_timeline.hpp"

// A ledger's figures, as plain data with no pointers, so that they can live in a mapped file.
// Zeroed memory is empty.

namespace vramledger {

using account_id = std::uint32_t;

inline constexpr account_id no_account = 0;

enum class account_kind : std::uint8_t {
  site,   // the blocks of one array or call stack in one range
  range,  // a range and all below it; for the root, the gauge itself
  sum,    // of two gauges, or a net figure
};

// One level followed over time.
struct account {
  std::int64_t level;
  std::int64_t peak;
  std::int64_t floor;  // the lowest level in the open bucket
  std::int64_t setup;
  std::int64_t reclaimed;  // taken back by a context's destruction: gone, but counted as left
  std::int64_t blocks;
  std::int64_t most_blocks;
  std::int64_t blocks_made;
  std::int64_t block_bytes;  // of the latest block
  // The level when its gauge peaked. Saved at the first change after each new peak, so that a
  // peak costs nothing for the accounts that don't move.
  std::int64_t at_gauge_peak;
  std::uint64_t peaks_seen;
  account_id parent;
  account_id rounding;  // of a site: where its blocks' rounding is booked; none if a pool's pages
                        // hold them
  std::uint32_t turns;  // of a program's site: its row among the timelines; otherwise 0
  range_id range;
  stack_id stack;
  text_id name;
  text_id place;
  account_kind kind;
  gauge measure;
  block_role role;
  device_id device;
  std::uint8_t suppressed;
  std::uint8_t is_borrowed;  // its range is another thread's
  std::uint8_t changed;      // in this step
  // In each bucket, the lowest level: at the end of a step, if any were marked in it.
  bucket_levels lows;
};

enum class reading_status : std::uint8_t { none, good, lost };

struct device_state {
  [[nodiscard]] bool knows(gauge measure) const {
    switch (presence_of(measure)) {
      case gauge_traits::presence::when_read: return readings == reading_status::good;
      case gauge_traits::presence::when_reported: return reported[index_of(measure)] != 0;
      default: return true;
    }
  }

  [[nodiscard]] bool has_net_figures() const { return net_taken_exact != no_account; }
  // What was live at a compiler's tuning does not explain the peak that is gated.
  [[nodiscard]] bool keeps_shares_of_net_peak(gauge measure) const {
    return measure == gauge::pooled && has_net_figures();
  }
  static constexpr std::size_t net_index_of(gauge measure) {
    return gauge_count + index_of(measure);
  }

  // Each gauge, and then each again net of what is set aside. The net ones are opened with the
  // first such block, and only for bytes.
  std::array<account_id, 2 * gauge_count> totals;
  account_id taken_exact;     // allocated + managed
  account_id taken_measured;  // measured + managed
  // The same two with the live blocks of pools in place of their memory.
  account_id net_taken_exact;
  account_id net_taken_measured;
  std::array<std::int64_t, gauge_count> set_aside;
  std::array<std::uint64_t, gauge_count> peaks_set;
  std::array<std::int64_t, gauge_count> peak_before_climb;  // the one that set the present peak
  std::int64_t context_bytes;
  reading_status readings;
  std::array<std::uint8_t, gauge_count> reported;
  std::array<bucket_levels, 2 * gauge_count> highs;  // of `totals`: the peak within each bucket
};

struct pool_levels {
  std::int64_t live;
  std::int64_t held;
};

// One pool on one device.
struct pool_row {
  text_id name;
  device_id device;
  pool_memory found;
  std::uint8_t has_reported;
  std::uint8_t is_lost;
  pool_levels now;
  pool_levels at_peak;  // of `live`; in a pool that hands nothing out, of `held`
  pool_levels at_refusal;
  std::int64_t most_held;
};

// The latest request that ran out of memory.
struct refused_request {
  std::uint8_t happened;
  device_id device;
  stack_id stack;
  std::int64_t bytes;
};

struct counted_term {
  text_id name;
  device_id device;
  std::int64_t bytes;
};

// The ways in which a ledger ran out of room. Each leaves some check weaker than it should be.
struct shortages {
  std::uint8_t of_live_blocks;  // so later blocks are not counted at all
  std::uint8_t of_ranges;       // so some blocks count in an ancestor of their range
  std::uint8_t of_accounts;     // or of their names, so some blocks count in the totals alone
  std::uint8_t of_terms;        // so the program's estimate is not whole
};

struct ledger_state {
  std::uint8_t setup_taken;
  shortages ran_out;
  refused_request refused;
  fixed_table<counted_term, limits::counted_terms> terms;
  fixed_table<pool_row, limits::pools * limits::devices> pools;
  fixed_table<device_state, limits::devices> devices;
  text_pool texts;
  clock_state clock;
  fixed_table<account, limits::accounts> accounts;
  fixed_table<turn_timeline, limits::accounts> timelines;
};

}  // namespace vramledger
