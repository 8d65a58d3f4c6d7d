#pragma once

#include <functional>

namespace vramledger {

// libdw reads a table of lines with some 200 KiB on the stack, more than a user's thread or fiber
// may have. This runs `action` on the calling thread, but on a stack of its own if room is short.
// It throws what `action` throws.
void with_large_stack(const std::function<void()>& action);

}  // namespace vramledger
