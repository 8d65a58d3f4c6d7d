#include "script/devices/current_gpu.hpp"

#include <memory>

#include "script/devices/cuda/driver.hpp"

namespace vramledger {

std::optional<int> current_ordinal() {
  CUdevice card = 0;
  if (!driver().why_missing.empty() || driver().cuCtxGetDevice(&card) != CUDA_SUCCESS)
    return std::nullopt;
  return card;
}

bool prefer_current_gpu(const void* managed, std::int64_t bytes) {
  const std::optional<int> ordinal = current_ordinal();
  if (!ordinal || !takes_managed_hints(*ordinal)) return false;
  if (bytes == 0) return true;
  const auto address = reinterpret_cast<CUdeviceptr>(managed);
  const auto size = static_cast<std::size_t>(bytes);
  const CUmemLocation gpu{CU_MEM_LOCATION_TYPE_DEVICE, *ordinal};
  VRAMLEDGER_CUDA(cuMemAdvise_v2, address, size, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, gpu);
  VRAMLEDGER_CUDA(cuMemAdvise_v2, address, size, CU_MEM_ADVISE_SET_ACCESSED_BY,
                  CUmemLocation{CU_MEM_LOCATION_TYPE_HOST, 0});
  VRAMLEDGER_CUDA(cuMemPrefetchAsync_v2, address, size, gpu, 0, nullptr);
  return true;
}

void allocate_briefly(int ordinal, std::int64_t bytes, const std::function<void()>& meanwhile) {
  const CUmemAllocationProp where{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                  .location = {CU_MEM_LOCATION_TYPE_DEVICE, ordinal}};
  CUmemGenericAllocationHandle handle = 0;
  VRAMLEDGER_CUDA(cuMemCreate, &handle, static_cast<std::size_t>(bytes), &where, 0);
  const auto release = [](const CUmemGenericAllocationHandle* held) {
    warn_on_failure(driver().cuMemRelease(*held), "cuMemRelease");
  };
  const std::unique_ptr<CUmemGenericAllocationHandle, decltype(release)> held(&handle);
  meanwhile();
}

bool switch_profiler(bool on) {
  if (!current_ordinal()) return false;
  if (on) {
    VRAMLEDGER_CUDA(cuProfilerStart);
  } else {
    VRAMLEDGER_CUDA(cuProfilerStop);
  }
  return true;
}

}  // namespace vramledger
