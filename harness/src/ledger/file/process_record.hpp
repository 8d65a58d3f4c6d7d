#pragma once

#include "common/data/process_facts.hpp"
#include "ledger/catalog/range_table.hpp"
#include "ledger/catalog/stack_table.hpp"
#include "ledger/file/trace_table.hpp"
#include "ledger/state.hpp"

// All that a watched process keeps up to date for the launcher to read afterwards. Both come from
// one build, so the layout is no stored format.

namespace vramledger {

// The record's tables are large and mostly empty, so its file holds only the chunks that are in
// use, in the order of their first use.
inline constexpr std::size_t record_chunk_bytes = 64 * kib;
inline constexpr std::size_t most_record_chunks = 8192;

// It lies in the first chunk, of both the record and the file.
struct record_head {
  std::uint64_t signature;  // written last
  process_facts facts;
  // For each chunk of the file, which of the record it is.
  fixed_table<std::uint16_t, most_record_chunks> chunks;
};

struct process_record {
  record_head head;
  range_table ranges;
  stack_table stacks;
  ledger_state ledger;
  trace_table trace;
};

static_assert(sizeof(record_head) <= record_chunk_bytes);
static_assert(sizeof(process_record) <= most_record_chunks * record_chunk_bytes);

// The bytes of one chunk. The last is shorter, and those past the end are empty.
inline std::span<std::byte> chunk_of(process_record& record, std::size_t chunk) {
  const std::span<std::byte> whole = std::as_writable_bytes(std::span(&record, 1));
  const std::span<std::byte> rest =
      whole.subspan(std::min(whole.size(), chunk * record_chunk_bytes));
  return rest.first(std::min(rest.size(), record_chunk_bytes));
}

}  // namespace vramledger
