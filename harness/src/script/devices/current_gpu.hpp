#pragma once

#include <cstdint>
#include <functional>
#include <optional>

// For code inside a user's process, which has its own context. With none, these say so, and never
// start the driver. A call that fails throws device_error.

namespace vramledger {

std::optional<int> current_ordinal();
bool prefer_current_gpu(const void* managed, std::int64_t bytes);
bool switch_profiler(bool on);
// Holds that much of a card's memory for a moment. Unlike a plain free, it waits for no kernel.
void hold_on_gpu(int ordinal, std::int64_t bytes, const std::function<void()>& meanwhile);

}  // namespace vramledger
