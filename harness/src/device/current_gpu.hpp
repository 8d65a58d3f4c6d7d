#pragma once

#include <cstdint>
#include <optional>

// For code inside a user's process, which has its own context. With none, these say so, and never
// start the driver. A call that fails throws device_error.

namespace vramledger {

std::optional<int> current_ordinal();
bool prefer_current_gpu(const void* managed, std::int64_t bytes);
bool switch_profiler(bool on);

}  // namespace vramledger
