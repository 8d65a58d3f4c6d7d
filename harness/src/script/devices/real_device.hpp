#pragma once

#include <memory>

#include "script/devices/device.hpp"
#include "script/devices/gpu_list.hpp"
#include "script/devices/model_profile.hpp"

// A real GPU as a script's device.

namespace vramledger {

class real_device : public device {
 public:
  // What the whole card has free now.
  [[nodiscard]] virtual std::int64_t free_bytes() const = 0;
  [[nodiscard]] virtual std::int64_t default_stack_bytes() const = 0;
};

// Makes this process's first context on the card. Throws device_error.
std::unique_ptr<real_device> open_gpu(const gpu_properties& gpu, allocator_sizes sizes);

// Measures an idle card's allocation rules.
model_profile calibrate(const gpu_properties& gpu);

}  // namespace vramledger
