#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "ledger/state.hpp"

namespace vramledger {

struct block {
  std::uint64_t address = 0;
  std::int64_t bytes = 0;
  std::uint64_t context = 0;
  call_time acquired_at = 0;
  account_id site = no_account;
  account_id rounding_site = no_account;
  backing backed = backing::none;
  bool concerns_pools = false;  // or else none of what follows is set
  bool is_set_aside = false;
  // Places in the table of pools, counted from 1.
  std::uint16_t handed_out_by = 0;
  std::uint16_t held_by = 0;
};

// Blocks by key. A framework's work between two blocks empties the processor's caches, so what a
// search costs is the lines that it touches: here one slot and one row, where std::unordered_map
// follows a chain of nodes. A pointer to a row holds until the next `find_or_add`.
class block_table {
 public:
  struct row {
    block_key key;
    block value;
  };

  [[nodiscard]] std::size_t size() const { return rows_.size() - free_rows_.size(); }

  // Null if there is none.
  row* find(const block_key& key);
  // True if the row is new. Its block is then for the caller to fill.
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

  [[nodiscard]] std::size_t wrapped(std::size_t place) const { return place & (slots_.size() - 1); }
  [[nodiscard]] std::size_t place_of(const block_key& key, std::uint32_t hash) const;
  std::uint32_t take_row();
  void double_slots();
  void close_gap(std::size_t gap);

  // A power of two, at most half full. A key is in the first slot from its hash on that was empty.
  std::vector<slot> slots_{fewest_slots};
  std::vector<row> rows_;
  std::vector<std::uint32_t> free_rows_;
};

}  // namespace vramledger
