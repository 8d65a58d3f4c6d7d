#pragma once

#include <cstdint>

#include "common/data/event.hpp"
#include "ledger/catalog/table.hpp"
#include "ledger/clock_state.hpp"
#include "ledger/slice_state.hpp"
#include "ledger/turn_timeline.hpp"

// A ledger's figures, as plain data with no pointers, so that they can live in a mapped file.
// Zeroed memory is an empty ledger.
//
// A gauge's "net" figure leaves out what is set aside: pools' chunks and caches. Buckets are
// explained in clock_state.hpp.

namespace vramledger {

inline constexpr account_id no_account = 0;

enum class account_kind : std::uint8_t {
  site,   // the blocks of one array or call stack in one range
  range,  // a range and its descendants; for the root, the whole gauge
  sum,    // a sum of gauges, or a net figure
};

// One level, in bytes or objects, followed over the run.
struct account {
  // Whether the driver took granules for this site's blocks. It did not if they all came from the
  // stream-ordered pool.
  [[nodiscard]] bool took_granules() const { return rounding != no_account; }

  std::int64_t level;
  std::int64_t peak;
  std::int64_t floor;      // the lowest level in the open bucket
  std::int64_t setup;      // the level when the setup ended
  std::int64_t reclaimed;  // freed by a context's destruction, but still counted as `left`
  std::int64_t blocks;
  std::int64_t most_blocks;
  std::int64_t blocks_made;
  std::int64_t block_bytes;  // of the latest block
  // The level when the gauge last peaked. It is saved at this account's first change after each new
  // peak, so that a peak costs nothing for the accounts that do not change.
  std::int64_t at_gauge_peak;
  std::uint64_t peaks_seen;  // `device_state::peaks_set` when `at_gauge_peak` was saved
  open_levels sliced;
  account_id parent;       // the account that each change is also added to
  account_id rounding;     // of a site: the account for the rounding of its blocks
  std::uint32_t timeline;  // of a program's site: its row in `timelines`; otherwise 0
  range_id range;
  stack_id stack;
  text_id name;
  text_id place;
  account_kind kind;
  gauge measure;
  block_role role;
  device_id device;
  std::uint8_t suppressed;
  std::uint8_t is_borrowed;  // as `range_position::is_borrowed`
  std::uint8_t changed;      // since the last marked step ended
  // The lowest level in each bucket. If marked steps ended in the bucket, only their ends count.
  bucket_levels lows;
};

// Whether the driver gives readings. After one is `lost`, `measured` stays unknown.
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
  // Whether `account::at_gauge_peak` refers to the net peak. The net peak is the gated one, and the
  // tensors that were live during autotuning would not explain it.
  [[nodiscard]] bool tracks_net_peak(gauge measure) const {
    return measure == gauge::pooled && has_net_figures();
  }
  static constexpr std::size_t net_index_of(gauge measure) {
    return gauge_count + index_of(measure);
  }

  // The account of each gauge, followed by the account of each gauge's net figure. The net accounts
  // are opened when the first block is set aside, and only for gauges of bytes.
  std::array<account_id, 2 * gauge_count> totals;
  account_id taken_exact;     // allocated + managed
  account_id taken_measured;  // measured + managed
  // The same two, with pools' live blocks in place of their chunks.
  account_id net_taken_exact;
  account_id net_taken_measured;
  std::array<std::int64_t, gauge_count> set_aside;   // the bytes that are set aside now
  std::array<std::uint64_t, gauge_count> peaks_set;  // counts each gauge's new peaks
  // The peak before the latest one was set.
  std::array<std::int64_t, gauge_count> previous_peak;
  std::int64_t context_bytes;
  reading_status readings;
  std::array<std::uint8_t, gauge_count> reported;    // whether any block of the gauge was reported
  std::array<bucket_levels, 2 * gauge_count> highs;  // the peak of each of `totals` in each bucket
};

// The bytes that a pool has handed out as blocks, and the bytes of its chunks.
struct pool_levels {
  std::int64_t live;
  std::int64_t held;
};

// One pool on one device.
struct pool_row {
  text_id name;
  device_id device;
  pool_memory found;
  std::uint8_t has_reported;  // it has reported at least one block
  std::uint8_t is_lost;       // see `events::pool_lost`
  pool_levels now;
  pool_levels at_peak;  // when `live` peaked, or `held` if nothing was ever live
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

// The tables that ran out of room. Each weakens some check, so the run must not pass.
struct shortages {
  std::uint8_t of_live_blocks;  // so later blocks are not counted at all
  std::uint8_t of_ranges;       // so some blocks count in an ancestor of their range
  std::uint8_t of_accounts;     // or of their names, so some blocks count only in the totals
  std::uint8_t of_terms;        // so the program's estimate is incomplete
};

struct ledger_state {
  std::uint8_t setup_taken;
  shortages ran_out;
  refused_request refused;
  fixed_table<counted_term, limits::counted_terms> terms;
  fixed_table<pool_row, limits::pools * limits::devices> pools;
  fixed_table<device_state, limits::devices> devices;
  text_table texts;
  clock_state clock;
  fixed_table<account, limits::accounts> accounts;
  fixed_table<turn_timeline, limits::accounts> timelines;
  slice_state sliced;
};

}  // namespace vramledger
