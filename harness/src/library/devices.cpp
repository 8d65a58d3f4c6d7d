// The C functions that list GPUs, choose one, and control the current one.

#include "common/support/text.hpp"
#include "library/logger.hpp"
#include "script/devices/current_gpu.hpp"
#include "script/devices/gpu_choice.hpp"

namespace vramledger {
namespace {

vramledger_device to_c(const gpu_properties& gpu) {
  vramledger_device device{.memory = gpu.memory,
                           .gflops = gpu.gflops().value_or(-1),
                           .ordinal = gpu.ordinal,
                           .major = gpu.major,
                           .minor = gpu.minor,
                           .clock_khz = gpu.clock_khz,
                           .multiprocessors = gpu.multiprocessors,
                           .cores = gpu.cores().value_or(-1),
                           .constant_memory = gpu.constant_memory,
                           .shared_memory_per_block = gpu.shared_memory_per_block,
                           .registers_per_block = gpu.registers_per_block};
  gpu.name.copy(device.name, sizeof device.name - 1);
  gpu.uuid.copy(device.uuid, sizeof device.uuid - 1);
  return device;
}

template <class Pick>
vramledger_status describe_gpu(vramledger_device* device, Pick pick) {
  return guarded([&] {
    if (device == nullptr) return misuse("a device query was given nowhere to put its answer");
    *device = {.name = "unavailable", .gflops = -1, .ordinal = -1, .cores = -1};
    const gpu_list found = find_gpus();
    if (found.gpus.empty()) return VRAMLEDGER_UNAVAILABLE;
    *device = to_c(pick(found.gpus));
    return VRAMLEDGER_OK;
  });
}

vramledger_status status_of(bool done) {
  return done ? VRAMLEDGER_OK : VRAMLEDGER_UNAVAILABLE;
}

}  // namespace
}  // namespace vramledger

using namespace vramledger;

vramledger_status vramledger_device_count(int* count) {
  return guarded([&] {
    if (count == nullptr)
      return misuse("vramledger_device_count was given nowhere to put its answer");
    *count = 0;
    *count = static_cast<int>(find_gpus().gpus.size());
    return status_of(*count > 0);
  });
}

vramledger_status vramledger_device_get(int index, vramledger_device* device) {
  return describe_gpu(device, [&](const std::vector<gpu_properties>& gpus) {
    if (index >= 0 && index < std::ssize(gpus)) return gpus[static_cast<std::size_t>(index)];
    throw input_error("vramledger_device_get", "there is no GPU of index " + std::to_string(index),
                      "Stay below vramledger_device_count");
  });
}

vramledger_status vramledger_device_choose(const char* gpus, vramledger_device* device) {
  return describe_gpu(device, [&](const std::vector<gpu_properties>& all) {
    std::string list = trimmed(gpus);
    std::erase(list, ' ');
    return choose_gpu(all, {.among = list.empty() ? std::vector<std::string>{} : split(list, ',')});
  });
}

vramledger_status vramledger_prefer_gpu(const void* managed, int64_t bytes) {
  return guarded([&] {
    return bytes < 0 ? misuse("vramledger_prefer_gpu was given a negative size")
                     : status_of(prefer_current_gpu(managed, bytes));
  });
}

vramledger_status vramledger_profiler_start() {
  return guarded([] { return status_of(switch_profiler(true)); });
}

vramledger_status vramledger_profiler_stop() {
  return guarded([] { return status_of(switch_profiler(false)); });
}
