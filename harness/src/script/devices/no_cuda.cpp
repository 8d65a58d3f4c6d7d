// Takes the place of cuda/ in a build without the toolkit.

#include "script/devices/current_gpu.hpp"
#include "script/devices/real_device.hpp"

namespace vramledger {

std::optional<std::string> why_no_driver() {
  return "this build has no CUDA toolkit, so it has the model device alone";
}

gpu_list find_gpus() {
  return {.why_empty = *why_no_driver()};
}

std::unique_ptr<real_device> open_gpu(const gpu_properties&, allocator_sizes) {
  throw device_error(*why_no_driver());
}

std::optional<int> current_ordinal() {
  return std::nullopt;
}
bool prefer_current_gpu(const void*, std::int64_t) {
  return false;
}
void allocate_briefly(int, std::int64_t, const std::function<void()>&) {
  throw device_error(*why_no_driver());
}

bool switch_profiler(bool) {
  return false;
}

}  // namespace vramledger
