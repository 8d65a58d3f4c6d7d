#pragma once

#include "common/data/process_facts.hpp"
#include "ledger/catalog/range_table.hpp"
#include "ledger/catalog/stack_table.hpp"
#include "ledger/file/trace_table.hpp"
#include "ledger/state.hpp"

// The contents of a ledger file: the tables that a watched process keeps up to date, for the
// launcher to read afterwards. Both sides come from one build, so the layout may change freely.

namespace vramledger {

// The tables are large and mostly empty, so the ledger file holds only the chunks that are in use,
// in the order of their first use.
inline constexpr std::size_t file_chunk_bytes = 64 * kib;
inline constexpr std::size_t most_file_chunks = 16'384;

// The head is in the first chunk of both the tables and the file.
struct ledger_file_head {
  std::uint64_t signature;  // written last
  process_facts facts;
  // For each chunk of the file, which chunk of the tables it is.
  fixed_table<std::uint16_t, most_file_chunks> chunks;
};

struct process_tables {
  ledger_file_head head;
  range_table ranges;
  stack_table stacks;
  ledger_state ledger;
  trace_table trace;
};

static_assert(sizeof(ledger_file_head) <= file_chunk_bytes);
static_assert(sizeof(process_tables) <= most_file_chunks * file_chunk_bytes);

// The bytes of one chunk. The last is shorter, and those past the end are empty.
inline std::span<std::byte> chunk_of(process_tables& tables, std::size_t chunk) {
  const std::span<std::byte> whole = std::as_writable_bytes(std::span(&tables, 1));
  const std::span<std::byte> rest = whole.subspan(std::min(whole.size(), chunk * file_chunk_bytes));
  return rest.first(std::min(rest.size(), file_chunk_bytes));
}

}  // namespace vramledger
