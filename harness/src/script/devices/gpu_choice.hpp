#pragma once

#include <span>

#include "script/devices/gpu_list.hpp"

namespace vramledger {

struct gpu_wish {
  std::optional<int> ordinal;      // --device cuda:N
  std::vector<std::string> among;  // --gpus: ordinals or UUIDs
};

// The card that was asked for; else CTest's resource group; else the local rank's turn among the
// wished-for cards, or among all. Throws input_error for a card that isn't there.
const gpu_properties& choose_gpu(std::span<const gpu_properties> fastest_first,
                                 const gpu_wish& wish);

std::string ctest_group_variable(std::size_t group);
bool ctest_gave_a_gpu();
// One for each of the test's resource groups.
std::vector<const gpu_properties*> gpus_from_ctest(std::span<const gpu_properties> gpus);

// CTest's ids allow only lower-case letters, digits and underscores.
std::string ctest_id_of(const gpu_properties& gpu);

}  // namespace vramledger
