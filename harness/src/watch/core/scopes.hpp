#pragma once

#include "common/contract/watch_api.hpp"

// The scopes of `watch_api`, on this process's watcher.

namespace vramledger {

scope_sink* open_scope_sink(bool skips_first_uses);
void end_scope_sink_step(scope_sink* scope);
void pause_scope_sink(scope_sink* scope, bool begins);
std::int64_t forget_in_scope_sink(scope_sink* scope, const std::uint64_t* addresses,
                                  std::size_t count);
std::int64_t size_in_scope_sink(scope_sink* scope, std::uint64_t address);
scope_view close_scope_sink(scope_sink* scope);

}  // namespace vramledger
