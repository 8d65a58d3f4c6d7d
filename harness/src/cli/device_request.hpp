#pragma once

#include "cli/options.hpp"
#include "script/devices/gpu_choice.hpp"
#include "script/devices/model_profile.hpp"

namespace vramledger {

// What --device and --gpus say.
struct device_request {
  enum class kind { automatic, cuda, model };

  explicit device_request(const options& given);

  // The GPUs that a watched program should see, or nothing to leave it the choice.
  [[nodiscard]] std::string visible_gpus() const;

  kind wanted = kind::automatic;
  gpu_request wish;
  model_profile model;
};

}  // namespace vramledger
