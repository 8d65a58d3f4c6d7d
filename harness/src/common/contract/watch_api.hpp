#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "shared_layout.hpp"

// What libvramledger asks of the watcher in the same process. The two may come from different
// installs, so the library checks `signature`. The build derives that from the text of every header
// that the two share, this one included.

namespace vramledger {

struct ledger_state;
struct process_facts;
struct range_table;
struct stack_table;
class scope_sink;

// A closed scope's figures.
struct scope_view {
  std::shared_ptr<const void> owner;  // keeps the rest valid
  const ledger_state* figures = nullptr;
  const range_table* ranges = nullptr;
  const stack_table* stacks = nullptr;
  const process_facts* process = nullptr;  // as it was when the scope closed
  std::int64_t allocations = 0;
  std::int64_t held_beside = 0;  // see `scope_sink`
};

struct watch_api {
  static constexpr const char* symbol = "vramledger_watch_api";

  std::uint64_t signature = shared_layout_signature;
  // Starts to watch CUDA if nothing does yet. Null, or why it cannot.
  const char* (*attach)();
  // Between true and false, the calling thread's CUDA calls are the library's own, and don't count.
  void (*ignore_own_calls)(bool begins);

  void (*push_range)(const char* name);
  void (*pop_range)();
  void (*mark_step)(bool begins);
  void (*count)(const char* term, std::int64_t bytes);
  void (*label)(const void* pointer, const char* name);
  // The pool's name may be empty, and the device negative.
  void (*pool_alloc)(const char* pool, int device, const void* pointer, std::int64_t bytes);
  void (*pool_free)(const char* pool, int device, const void* pointer);

  // A scope is a ledger of what is allocated while it is open. Null if it cannot be opened.
  scope_sink* (*open_scope)(bool skips_first_uses);
  void (*end_scope_step)(scope_sink* scope);
  void (*pause_scope)(scope_sink* scope, bool begins);
  // Takes the blocks at these addresses out of it. Returns the bytes that are then live in it.
  std::int64_t (*forget_in_scope)(scope_sink* scope, const std::uint64_t* addresses,
                                  std::size_t count);
  // 0 if the block at this address is not in it.
  std::int64_t (*size_in_scope)(scope_sink* scope, std::uint64_t address);
  // Its owner is null if the scope was opened before a fork, or the watcher has failed.
  scope_view (*close_scope)(scope_sink* scope);
};

}  // namespace vramledger
