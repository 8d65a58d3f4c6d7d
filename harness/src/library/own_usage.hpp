#pragma once

#include <cstdint>
#include <optional>

#include "script/devices/gpu_list.hpp"

namespace vramledger {

// What the driver holds for this process on a card where it has a context. None until a probe
// allocation has shown which of NVML's entries is this process.
std::optional<std::int64_t> own_bytes_on(const gpu_properties& gpu);

}  // namespace vramledger
