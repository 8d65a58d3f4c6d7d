#pragma once

#include "common/data/event.hpp"
#include "watch/stacks/stack_traits.hpp"

namespace vramledger {

// A call stack's row in the stack table, and what the stack says of its blocks.
struct stored_stack {
  stack_id stack = no_stack;  // also when the table is full
  bool suppressed = false;
  stack_traits traits;
};

}  // namespace vramledger
