#pragma once

#include <string>
#include <string_view>

#include "common/data/measurement.hpp"

namespace vramledger {

// What can move `measured` while the code stays the same.
struct software {
  std::string driver;
  std::string toolkit;
  std::string module_loading;
  bool operator==(const software&) const = default;
};

inline constexpr std::string_view unknown_toolkit = "unknown";

software software_of(std::string driver, std::string toolkit, bool loads_eagerly);

// "13.0" for a CUDA_VERSION of 13000.
std::string toolkit_named(int cuda_version);

struct device_identity {
  std::string profile;
  std::string name;
  std::string uuid;
  bool predicted = false;
  figure capacity;
  software environment;
};

// "NVIDIA H100 80GB HBM3" gives "h100-80gb-hbm3".
std::string profile_of_card(std::string_view card);

device_identity identity_of_card(std::string_view name, std::string_view uuid,
                                 std::int64_t capacity, software environment = {});

}  // namespace vramledger
