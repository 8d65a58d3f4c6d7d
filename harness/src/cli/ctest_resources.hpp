#pragma once

#include <string>

#include "common/base/limits.hpp"
#include "script/devices/gpu_list.hpp"

// Describes the GPUs to CTest, as slots of memory.

namespace vramledger {

inline constexpr std::int64_t ctest_slot_bytes = 256 * mib;

// Like find_gpus, and fills in what each card has free now.
gpu_list find_gpus_and_free_memory();

std::string ctest_resource_file(const std::vector<gpu_properties>& gpus);

}  // namespace vramledger
