#pragma once

#include <string>
#include <string_view>

#include "common/data/measurement.hpp"

namespace vramledger {

// The versions and settings that can change `measured` while the code stays the same.
struct software {
  std::string driver;
  std::string toolkit;
  std::string module_loading;  // "lazy" or "eager"
  bool operator==(const software&) const = default;
};

inline constexpr std::string_view unknown_toolkit = "unknown";

software software_of(std::string driver, std::string toolkit, bool loads_eagerly);

// "13.0" for a CUDA_VERSION of 13000.
std::string toolkit_named(int cuda_version);

// The GPU, real or modelled, that a run's figures come from.
struct device_identity {
  std::string profile;  // names the folder of its baselines
  std::string name;
  std::string uuid;
  bool predicted = false;  // the figures come from the model, and not from a GPU
  figure capacity;         // in bytes
  software environment;
};

// "NVIDIA H100 80GB HBM3" gives "h100-80gb-hbm3".
std::string profile_of_card(std::string_view card);

device_identity identity_of_card(std::string_view name, std::string_view uuid,
                                 std::int64_t capacity, software environment = {});

}  // namespace vramledger
