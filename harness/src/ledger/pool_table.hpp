#pragma once

#include <vector>

#include "ledger/state.hpp"

namespace vramledger {

// Keeps how much each pool holds, and how much of that is live.
class pool_table {
 public:
  using place = std::uint16_t;  // of a row, counted from 1

  pool_table(ledger_state& state, table_storage& storage) : state_(state), storage_(storage) {}

  void name(const events::pool_named& named);
  [[nodiscard]] pool_memory how_memory_is_found(pool_id pool) const {
    return pool < known_.size() ? known_[pool].found : pool_memory::by_address;
  }
  [[nodiscard]] std::string_view name_at(place row) const {
    return state_.texts[state_.pools[row - 1].name];
  }

  // Opens the row at its first use.
  place place_of(pool_id pool, device_id device);
  void add_live(place row, std::int64_t change);
  void add_held(place row, std::int64_t change);
  // For a pool whose memory is known only after the block that it was taken for.
  void set_held(place row, std::int64_t bytes);
  // What a pool holds for a later free is all that it has to report.
  void count_as_reporting(place row) { state_.pools[row - 1].has_reported = 1; }
  void lose(pool_id pool);
  void note_refusal();

 private:
  struct pool_entry {
    text_id name = no_text;
    pool_memory found = pool_memory::by_address;
    bool is_lost = false;
    std::array<place, limits::devices> places{};
  };

  pool_entry& known(pool_id pool);

  ledger_state& state_;
  table_storage& storage_;
  std::vector<pool_entry> known_;  // by id
};

}  // namespace vramledger
