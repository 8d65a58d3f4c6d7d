#pragma once

namespace vramledger {

// Follows the blocks of PyTorch's caching allocator, from now on or from when its library is first
// seen. If that library is not as we know it, nothing is changed, and the pool stays blind.
void watch_pytorch() noexcept;

}  // namespace vramledger
