#pragma once

#include "common/data/memory_kind.hpp"
#include "ledger/catalog/table.hpp"

// What `record` needs beyond the ledger's figures: each block in its turn. Plain data, empty when
// zeroed, and kept only when the launcher asks for it.

namespace vramledger {

struct trace_row {
  enum class kind : std::uint8_t {
    acquired,     // `amount` bytes
    set_aside,    // the same, but the block proved to be a pool's memory
    released,     // the block of row `subject`
    launched,     // kernel `subject` has run `amount` times so far
    step_begins,  // by a range or a mark
    step_ends
  };

  kind what;
  memory_kind memory;
  device_id device;
  range_id range;
  stack_id stack;
  text_id label;
  std::uint32_t subject;
  std::int64_t amount;
};

struct trace_table {
  std::uint8_t ran_out;
  text_pool labels;
  fixed_table<trace_row, limits::trace_events> rows;
};

}  // namespace vramledger
