#include "script/devices/cuda/driver.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "common/base/posix.hpp"
#include "common/nvml/nvml.hpp"
#include "script/devices/gpu_list.hpp"

namespace vramledger {
namespace {

driver_api load_driver() {
  driver_api api;
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    api.why_missing = "no NVIDIA driver is installed (libcuda.so.1 was not found)";
    return api;
  }
  const auto bind = [&](const char* name, auto& function) {
    if (bind_symbol(library, name, function)) return;
    api.why_missing = fmt::format("the NVIDIA driver is too old: it lacks {}", name);
  };
#define VRAMLEDGER_BIND(name) bind(VRAMLEDGER_TEXT(name), api.name);
  VRAMLEDGER_DRIVER_FUNCTIONS(VRAMLEDGER_BIND)
  VRAMLEDGER_BIND(cuProfilerStart)
  VRAMLEDGER_BIND(cuProfilerStop)
#undef VRAMLEDGER_BIND
  return api;
}

gpu_properties properties_of(int ordinal) {
  CUdevice card = 0;
  VRAMLEDGER_CUDA(cuDeviceGet, &card, ordinal);
  std::array<char, 256> name{};
  VRAMLEDGER_CUDA(cuDeviceGetName, name.data(), name.size() - 1, card);
  CUuuid uuid{};
  VRAMLEDGER_CUDA(cuDeviceGetUuid_v2, &uuid, card);
  std::size_t memory = 0;
  VRAMLEDGER_CUDA(cuDeviceTotalMem, &memory, card);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    VRAMLEDGER_CUDA(cuDeviceGetAttribute, &value, which, card);
    return value;
  };
  return {
      .ordinal = ordinal,
      .name = name.data(),
      .uuid = format_uuid(uuid.bytes, name.data()),
      .major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
      .minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      .memory = static_cast<std::int64_t>(memory),
      .clock_khz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
      .multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .threads_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
      .constant_memory = attribute(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY),
      .shared_memory_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
      .registers_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)};
}

}  // namespace

const driver_api& driver() {
  static const driver_api loaded = load_driver();
  return loaded;
}

std::string error_name(CUresult status) {
  const char* name = nullptr;
  const bool known = driver().cuGetErrorName(status, &name) == CUDA_SUCCESS;
  return known ? name : fmt::format("CUDA error {}", static_cast<int>(status));
}

void require_success(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  if (status == CUDA_ERROR_OUT_OF_MEMORY)
    throw out_of_memory(fmt::format("out of memory in {}", call));
  throw device_error(fmt::format("{} failed: {}", call, error_name(status)));
}

void warn_on_failure(CUresult status, const char* call) noexcept {
  if (status == CUDA_SUCCESS || status == CUDA_ERROR_DEINITIALIZED) return;
  std::fprintf(stderr, "vramledger: %s failed with CUDA error %d\n", call,
               static_cast<int>(status));
}

bool takes_managed_hints(int ordinal) {
  CUdevice card = 0;
  VRAMLEDGER_CUDA(cuDeviceGet, &card, ordinal);
  int is_concurrent = 0;
  VRAMLEDGER_CUDA(cuDeviceGetAttribute, &is_concurrent,
                  CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, card);
  return is_concurrent != 0;
}

std::optional<std::string> why_no_driver() {
  if (driver().why_missing.empty()) return std::nullopt;
  return driver().why_missing;
}

gpu_list find_gpus() {
  if (const auto why = why_no_driver()) return {.why_empty = *why};
  gpu_list found;
  const CUresult started = driver().cuInit(0);
  try {
    require_success(started, "cuInit");
    int count = 0;
    VRAMLEDGER_CUDA(cuDeviceGetCount, &count);
    for (int ordinal = 0; ordinal < count; ++ordinal) found.gpus.push_back(properties_of(ordinal));
    if (count == 0) found.why_empty = "the driver shows no GPU";
  } catch (const device_error& error) {
    found = {.why_empty = fmt::format("the driver shows no usable GPU ({})", error.what()),
             .is_broken = started != CUDA_ERROR_NO_DEVICE && started != CUDA_ERROR_STUB_LIBRARY};
  }
  if (found.gpus.empty() && std::getenv("CUDA_VISIBLE_DEVICES") != nullptr)
    found.why_empty += "; CUDA_VISIBLE_DEVICES is set";
  sort_fastest_first(found.gpus);
  return found;
}

}  // namespace vramledger
