#pragma once

#include "cli/options.hpp"
#include "script/devices/gpu_choice.hpp"
#include "script/devices/model_profile.hpp"

namespace vramledger {

// --device and --gpus, parsed. The constructor throws input_error.
struct device_request {
  enum class kind { automatic, cuda, model };

  explicit device_request(const options::device& given);

  // The CUDA_VISIBLE_DEVICES for a watched program. Empty leaves the choice to the program.
  [[nodiscard]] std::string visible_gpus() const;

  kind wanted = kind::automatic;
  gpu_request gpu;
  model_profile model;
};

}  // namespace vramledger
