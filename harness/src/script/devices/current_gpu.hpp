#pragma once

#include <cstdint>
#include <functional>
#include <optional>

// Calls on the calling thread's CUDA context, for the library inside a user's process. With no
// context they return none or false, and never start the driver. A failed call throws device_error.

namespace vramledger {

std::optional<int> current_ordinal();
bool prefer_current_gpu(const void* managed, std::int64_t bytes);
bool switch_profiler(bool on);
// Allocates `bytes`, calls `meanwhile`, and frees them. Unlike cuMemFree, it waits for no kernel.
void allocate_briefly(int ordinal, std::int64_t bytes, const std::function<void()>& meanwhile);

}  // namespace vramledger
