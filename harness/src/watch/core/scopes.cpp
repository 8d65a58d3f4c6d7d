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

std::int64_t size_in_scope_sink(scope_sink* scope, std::uint64_t address) {
  std::int64_t bytes = 0;
  with_intake([&](intake&) { bytes = scope->size_of(address); });
  return bytes;
}

// The view is read outside the lock. The rows of stacks that it refers to never change.
scope_view close_scope_sink(scope_sink* scope) {
  struct closed_sink {
    std::unique_ptr<scope_sink> sink;
    process_facts facts;
  };
  scope_view view;
  with_intake([&](intake& in) {
    watcher& state = in.owner();
    state.catch_up(in);
    if (!state.detach(*scope)) return;
    const auto closed = std::make_shared<closed_sink>();
    closed->sink.reset(scope);
    closed->facts = state.facts();
    view = {.owner = closed,
            .figures = &scope->figures(),
            .ranges = &scope->ranges(),
            .stacks = &state.tables().stacks,
            .process = &closed->facts,
            .allocations = scope->allocations(),
            .held_beside = scope->held_beside()};
  });
  return view;
}

}  // namespace vramledger
