#pragma once

#include <span>

#include "script/devices/gpu_list.hpp"

// Chooses the GPU that a script or a rank uses, from the flags and from CTest's variables.

namespace vramledger {

struct gpu_request {
  std::optional<int> ordinal;      // --device cuda:N
  std::vector<std::string> among;  // --gpus: ordinals or UUIDs
};

// Chooses the card of `ordinal`, or else the one that CTest gave. Otherwise local ranks take the
// cards of `among` round-robin, or all cards if that is empty. Throws input_error for a card that
// does not exist.
const gpu_properties& choose_gpu(std::span<const gpu_properties> fastest_first,
                                 const gpu_request& request);

std::string ctest_group_variable(std::size_t group);
bool ctest_gave_a_gpu();
// One card for each of the test's resource groups.
std::vector<const gpu_properties*> gpus_from_ctest(std::span<const gpu_properties> gpus);

// CTest's ids allow only lower-case letters, digits and underscores.
std::string ctest_id_of(const gpu_properties& gpu);

}  // namespace vramledger
