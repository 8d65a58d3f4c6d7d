#include "watch/core/scopes.hpp"

#include "watch/core/scope_sink.hpp"
#include "watch/core/watcher.hpp"

namespace vramledger {

scope_sink* open_scope_sink(bool skips_first_uses) {
  scope_sink* opened = nullptr;
  with_intake([&](intake& in) {
    watcher& state = in.owner();
    auto scope =
        std::make_unique<scope_sink>(state.tables().ranges, state.whole_ledger(), skips_first_uses);
    state.attach(*scope);
    opened = scope.release();
  });
  return opened;
}

void end_scope_sink_step(scope_sink* scope) {
  with_intake([&](intake& in) {
    watcher& state = in.owner();
    state.catch_up(in);
    scope->end_step();
  });
}

void pause_scope_sink(scope_sink* scope, bool begins) {
  with_intake([&](intake&) { scope->pause(begins); });
}

std::int64_t forget_in_scope_sink(scope_sink* scope, const std::uint64_t* addresses,
                                  std::size_t count) {
  std::int64_t live_bytes = 0;
  with_intake([&](intake&) {
    for (const std::uint64_t address : std::span(addresses, count)) scope->forget(address);
    live_bytes = scope->live_bytes();
  });
  return live_bytes;
}

// The visitor runs outside the lock. The rows of stacks that it reads never change.
void close_scope_sink(scope_sink* scope, void (*visit)(const scope_view&, void*), void* user) {
  std::unique_ptr<scope_sink> closed;
  const stack_table* stacks = nullptr;
  process_facts facts{};
  std::int64_t held_beside = 0;
  with_intake([&](intake& in) {
    watcher& state = in.owner();
    state.catch_up(in);
    if (state.detach(*scope)) closed.reset(scope);  // else it was opened before a fork
    stacks = &state.tables().stacks;
    facts = state.facts();
    if (closed) held_beside = closed->held_beside();
  });
  if (closed)
    visit({.figures = &closed->figures(),
           .ranges = &closed->ranges(),
           .stacks = stacks,
           .process = &facts,
           .allocations = closed->allocations(),
           .held_beside = held_beside},
          user);
}

}  // namespace vramledger
