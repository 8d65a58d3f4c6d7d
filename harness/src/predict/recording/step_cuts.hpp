#pragma once

#include <vector>

#include "common/data/block_trace.hpp"

// Cuts a trace into its setup, its steps and its teardown.

namespace vramledger {

// Identifies a site's allocations, or its frees.
using event_key = std::uint32_t;

inline event_key event_key_of(const trace_event& change) {
  return 2 * change.site + (change.is_free() ? 1 : 0);
}

// The event at which each step begins, and then the one at which the teardown does. Empty if there
// are no steps.
std::vector<std::size_t> step_cuts_in(const block_trace& trace);

}  // namespace vramledger
