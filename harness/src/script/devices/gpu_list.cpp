#include "script/devices/gpu_list.hpp"

#include <algorithm>
#include <tuple>

namespace vramledger {

std::optional<int> gpu_properties::cores() const {
  if (major == 3) return 192 * multiprocessors;
  if (major == 5) return 128 * multiprocessors;
  const int capability = 10 * major + minor;
  for (const int narrow : {60, 70, 72, 75, 80}) {
    if (capability == narrow) return 64 * multiprocessors;
  }
  for (const int wide : {61, 62, 86, 87, 89, 90, 100, 101, 103, 110, 120, 121}) {
    if (capability == wide) return 128 * multiprocessors;
  }
  return std::nullopt;
}

std::optional<double> gpu_properties::gflops() const {
  const std::optional<int> count = cores();
  if (!count) return std::nullopt;
  return 2.0 * *count * clock_khz / 1e6;  // a fused multiply-add each cycle
}

void sort_fastest_first(std::vector<gpu_properties>& gpus) {
  std::ranges::sort(gpus, {}, [](const gpu_properties& gpu) {
    // An unknown architecture is a recent one, so assume 128 cores for each SM.
    const double speed =
        gpu.gflops().value_or(2.0 * 128 * gpu.multiprocessors * gpu.clock_khz / 1e6);
    return std::tuple(-speed, -gpu.memory, gpu.ordinal);
  });
}

}  // namespace vramledger
