// A pool that is annotated for compute-sanitizer: nvtx_memory tidy|leak.

#include <nvtx3/nvToolsExtMem.h>

#include <array>
#include <string>

#include "stand_in/stand_in.hpp"

namespace {

nvtxMemHeapHandle_t make_heap(const char* name, const void* start, std::size_t bytes) {
  const nvtxMemVirtualRangeDesc_t range{bytes, start};
  const nvtxMemHeapDesc_t heap{.extCompatID = NVTX_EXT_COMPATID_MEM,
                               .structSize = sizeof heap,
                               .usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR,
                               .type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                               .typeSpecificDescSize = sizeof range,
                               .typeSpecificDesc = &range,
                               .messageType = NVTX_MESSAGE_TYPE_ASCII,
                               .message = {.ascii = name}};
  return nvtxMemHeapRegister(nullptr, &heap);
}

nvtxMemRegionHandle_t make_region(nvtxMemHeapHandle_t heap, const void* start, std::size_t bytes) {
  const nvtxMemVirtualRangeDesc_t range{bytes, start};
  nvtxMemRegionHandle_t handle = nullptr;
  const nvtxMemRegionsRegisterBatch_t batch{NVTX_EXT_COMPATID_MEM,
                                            sizeof batch,
                                            NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                            heap,
                                            1,
                                            sizeof range,
                                            &range,
                                            &handle};
  nvtxMemRegionsRegister(nullptr, &batch);
  return handle;
}

void name_region(nvtxMemRegionHandle_t region, const char* name) {
  const nvtxMemRegionNameDesc_t named{NVTX_MEM_REGION_REF_TYPE_HANDLE,
                                      NVTX_MESSAGE_TYPE_ASCII,
                                      {.handle = region},
                                      {.ascii = name}};
  const nvtxMemRegionsNameBatch_t batch{NVTX_EXT_COMPATID_MEM, sizeof batch, 0, 1,
                                        sizeof named,          &named};
  nvtxMemRegionsName(nullptr, &batch);
}

void resize_region(const void* start, std::size_t bytes) {
  const nvtxMemVirtualRangeDesc_t range{bytes, start};
  const nvtxMemRegionsResizeBatch_t batch{
      NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, 1, sizeof range, &range};
  nvtxMemRegionsResize(nullptr, &batch);
}

void drop_region(const void* start) {
  const nvtxMemRegionRef_t region{start};
  const nvtxMemRegionsUnregisterBatch_t batch{
      NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_REGION_REF_TYPE_POINTER, 1,
      sizeof region,         &region};
  nvtxMemRegionsUnregister(nullptr, &batch);
}

}  // namespace

int main(int argc, char** argv) {
  constexpr std::size_t heap_bytes = 8 * stand_in::mib;
  CUcontext context = nullptr;
  CUdeviceptr address = 0;
  if (argc < 2 || cuInit(0) != CUDA_SUCCESS ||
      cuDevicePrimaryCtxRetain(&context, 0) != CUDA_SUCCESS ||
      cuCtxSetCurrent(context) != CUDA_SUCCESS || cuMemAlloc(&address, heap_bytes) != CUDA_SUCCESS)
    return 1;
  const auto* start = reinterpret_cast<const char*>(address);  // NOLINT(performance-no-int-to-ptr)
  auto* heap = make_heap("particles", start, heap_bytes);

  static const std::array<char, 4096> host{};
  make_region(make_heap("on the host", host.data(), host.size()), host.data(), host.size());

  for (std::size_t step = 0; step < 40; ++step) {
    const char* block = start + 4096 * step;
    name_region(make_region(heap, block, 256), "neighbours");
    resize_region(block, 1024);
    stand_in::launch("push");
    if (std::string(argv[1]) != "leak") drop_region(block);
  }
  nvtxMemHeapReset(nullptr, heap);
}
