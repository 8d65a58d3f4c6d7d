#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "ledger/state.hpp"

namespace vramledger {

// A live allocation or object.
struct block {
  std::uint64_t address = 0;
  std::int64_t bytes = 0;
  std::uint64_t context = 0;
  call_time acquired_at = 0;
  std::int64_t born = 0;    // in calls, if `time_slices` counts the block; otherwise 0
  std::uint32_t group = 0;  // its row in `slice_state::groups`, or 0
  account_id site = no_account;
  account_id rounding_site = no_account;
  backing backed = backing::none;
  bool concerns_pools = false;  // the fields below are set only if this is true
  bool is_set_aside = false;
  bool is_chunk_of_own_row = false;  // one pool has it from another that shares its row
  // Rows of the `pool_table`: the pool that handed this block out, and the pool whose chunk it is.
  std::uint16_t handed_out_by = 0;
  std::uint16_t held_by = 0;
  std::uint8_t thread = 0;  // see `events::acquire`
};

// A hash table of blocks, with open addressing. A framework's work between two allocations empties
// the CPU's caches, so a search costs the cache lines that it touches: here one slot and one row,
// where std::unordered_map follows a chain of nodes. `find_or_add` invalidates pointers to rows.
class block_table {
 public:
  struct row {
    block_key key;
    block value;
  };

  [[nodiscard]] std::size_t size() const { return rows_.size() - free_rows_.size(); }

  // Null if there is none.
  row* find(const block_key& key);
  // The flag is true if the row is new, and the caller must then fill in its block.
  std::pair<row*, bool> find_or_add(const block_key& key);
  void erase(const block_key& key);

  // In no particular order.
  [[nodiscard]] std::vector<const row*> all() const;

 private:
  struct slot {
    static constexpr std::uint32_t no_row = UINT32_MAX;

    [[nodiscard]] bool is_empty() const { return row == no_row; }

    std::uint32_t hash = 0;
    std::uint32_t row = no_row;
  };

  static constexpr std::size_t fewest_slots = 64;

  [[nodiscard]] std::size_t wrapped(std::size_t index) const { return index & (slots_.size() - 1); }
  [[nodiscard]] std::size_t slot_of(const block_key& key, std::uint32_t hash) const;
  std::uint32_t take_row();
  void double_slots();
  void close_gap(std::size_t gap);

  // Its size is a power of two, and it is at most half full. Collisions use linear probing.
  std::vector<slot> slots_{fewest_slots};
  std::vector<row> rows_;
  std::vector<std::uint32_t> free_rows_;
};

}  // namespace vramledger
