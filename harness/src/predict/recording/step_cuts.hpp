#pragma once

#include <vector>

#include "common/data/block_trace.hpp"

namespace vramledger {

// A site's allocation, or its free.
using event_key = std::uint32_t;

inline event_key event_key_of(const trace_event& change) {
  return 2 * change.site + (change.is_free() ? 1 : 0);
}

// The event at which each step begins, and then the one at which the teardown does. Empty if there
// are no steps.
std::vector<std::size_t> step_cuts_in(const block_trace& trace);

}  // namespace vramledger
