#pragma once

#include <optional>
#include <vector>

#include "watch/stacks/stack_cache.hpp"

namespace vramledger {

struct unwound_stack {
  std::vector<std::uint64_t> addresses;  // inside each call instruction, innermost first
  // None if some frame's return address could not be found, as under a signal handler.
  std::optional<std::vector<return_slot>> slots;
};

// The calling thread's stack outside `frame`, which is one of its frame addresses. This costs a few
// microseconds.
unwound_stack unwind_from(const void* frame);

}  // namespace vramledger
