#pragma once

#include "common/data/memory_kind.hpp"
#include "ledger/catalog/table.hpp"

// Every allocation and free in order, which `record` needs besides the ledger's figures. It is
// plain data that is empty when zeroed, and is filled only if the launcher asks.

namespace vramledger {

struct trace_row {
  enum class kind : std::uint8_t {
    acquired,     // a block of `amount` bytes
    set_aside,    // the same, but the block proved to be a pool's chunk
    released,     // the block that was acquired in row `subject`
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
  text_table labels;
  fixed_table<trace_row, limits::trace_events> rows;
};

}  // namespace vramledger
