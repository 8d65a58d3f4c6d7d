#pragma once

#include "watch/record.hpp"

// What libvramledger asks of the watcher in the same process. The two may come from different
// installs, so each side checks `signature`.

namespace vramledger {

struct watch_scope;

// A closed scope's figures, valid during the visit.
struct scope_view {
  const ledger_state* figures;
  const process_record* process;
  const account_id* process_sites;  // for each of the scope's sites, the one whose stack it has
  std::int64_t allocations;
};

struct watch_api {
  std::uint64_t signature;
  // Starts to watch CUDA if nothing does yet. Null, or why it cannot.
  const char* (*attach)();
  void (*push_range)(const char* name);
  void (*pop_range)();
  void (*mark_step)(bool begins);
  void (*count)(const char* term, std::int64_t bytes);
  void (*label)(const void* pointer, const char* name);
  void (*pool_alloc)(const void* pointer, std::int64_t bytes);
  void (*pool_free)(const void* pointer);

  // A scope is a ledger of what is allocated while it is open. Null if it cannot be opened.
  watch_scope* (*open_scope)(bool exact_call_sites);
  void (*end_scope_step)(watch_scope* scope);
  void (*close_scope)(watch_scope* scope, void (*visit)(const scope_view&, void* user), void* user);
};

inline constexpr const char* watch_api_symbol = "vramledger_watch_api";

}  // namespace vramledger
