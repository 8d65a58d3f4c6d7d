#pragma once

#include <vector>

#include "ledger/state.hpp"

namespace vramledger {

// Keeps how much each pool holds, and how much of that is live.
class pool_table {
 public:
  using row_number = std::uint16_t;  // a row of `ledger_state::pools`, counted from 1; 0 is none

  pool_table(ledger_state& state, table_storage& storage) : state_(state), storage_(storage) {}

  void name(const events::pool_named& named);
  [[nodiscard]] pool_memory how_memory_is_found(pool_id pool) const {
    return pool < known_.size() ? known_[pool].found : pool_memory::by_address;
  }
  [[nodiscard]] std::string_view name_at(row_number row) const {
    return state_.texts[state_.pools[row - 1].name];
  }

  // Opens the row at its first use.
  row_number row_of(pool_id pool, device_id device);
  void add_live(row_number row, std::int64_t change);
  void add_held(row_number row, std::int64_t change);
  // For a pool whose growth is known only after the block that caused it.
  void set_held(row_number row, std::int64_t bytes);
  // For a pool that only holds blocks for a later free, and so has no live ones to report.
  void count_as_reporting(row_number row) { state_.pools[row - 1].has_reported = 1; }
  void lose(pool_id pool);
  void note_refusal();

 private:
  struct pool_entry {
    text_id name = no_text;
    pool_memory found = pool_memory::by_address;
    bool is_lost = false;
    std::array<row_number, limits::devices> rows{};
  };

  pool_entry& known(pool_id pool);

  ledger_state& state_;
  table_storage& storage_;
  std::vector<pool_entry> known_;  // by id
};

}  // namespace vramledger
