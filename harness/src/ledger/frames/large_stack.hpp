#pragma once

#include <functional>

namespace vramledger {

// libdw needs about 200 KiB of stack to read a line table, more than a user's thread or fiber may
// have. This runs `action` on the calling thread, but on a separate stack if room is short. It
// throws what `action` throws.
void with_large_stack(const std::function<void()>& action);

}  // namespace vramledger
