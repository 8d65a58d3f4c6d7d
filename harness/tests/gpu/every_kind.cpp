// Holds memory in every way but managed, each in a range. support/every_kind.hpp has the figures.

#include <array>

#include "gpu/driver_calls.hpp"

namespace {

using program::mib;

template <class Body>
void in_range(const char* name, Body body) {
  const program::range range(name);
  void* block = nullptr;
  body(block);
}

void plain_kinds() {
  in_range("plain", [](void*& block) {
    CHECK(cudaMalloc(&block, 1000));
    CHECK(cudaFree(block));
  });
  in_range("pitched", [](void*& block) {
    std::size_t pitch = 0;
    CHECK(cudaMallocPitch(&block, &pitch, 100, 100));
    CHECK(cudaFree(block));
  });
  in_range("array", [](void*&) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaArray_t array = nullptr;
    CHECK(cudaMallocArray(&array, &format, 100, 100));
    CHECK(cudaFreeArray(array));
  });
  in_range("mipmap", [](void*&) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMipmappedArray_t array = nullptr;
    CHECK(cudaMallocMipmappedArray(&array, &format, {64, 64, 0}, 3));
    CHECK(cudaFreeMipmappedArray(array));
  });
  in_range("pinned", [](void*& block) {
    CHECK(cudaMallocHost(&block, 6000));
    CHECK(cudaFreeHost(block));
  });
  in_range("registered", [](void*&) {
    alignas(4096) static std::array<char, 8192> host;
    CHECK(cudaHostRegister(host.data(), host.size(), cudaHostRegisterDefault));
    CHECK(cudaHostUnregister(host.data()));
  });
  in_range("refused", [](void*& block) {
    CHECK(cudaMalloc(&block, mib * mib) != cudaErrorMemoryAllocation);
    CHECK(cudaFree(&block) == cudaSuccess);
    CHECK(cudaGetLastError() == cudaSuccess);
  });
}

void ordered_kinds() {
  in_range("ordered", [](void*& block) {
    CHECK(cudaMallocAsync(&block, 3 * mib, nullptr));
    CHECK(cudaFree(block));
  });
  in_range("per-thread", [](void*&) {
    CUdeviceptr address = 0;
    void* driver = dlopen("libcuda.so.1", RTLD_NOW);
    CHECK(reinterpret_cast<decltype(&cuMemAllocAsync)>(dlsym(driver, "cuMemAllocAsync_ptsz"))(
        &address, 5000, nullptr));
    CHECK(reinterpret_cast<decltype(&cuMemFreeAsync)>(dlsym(driver, "cuMemFreeAsync_ptsz"))(
        address, nullptr));
  });
  in_range("own-pool", [](void*& block) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    cudaMemPool_t pool = nullptr;
    CHECK(cudaMemPoolCreate(&pool, &properties));
    CHECK(cudaMallocFromPoolAsync(&block, 7 * mib, pool, nullptr));
    CHECK(cudaFreeAsync(block, nullptr));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemPoolDestroy(pool));
  });
}

void launch_three_times(cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphDestroy(graph));
  for (int launch = 0; launch < 3; ++launch) CHECK(cudaGraphLaunch(executable, nullptr));
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaGraphExecDestroy(executable));
  CHECK(cudaDeviceGraphMemTrim(0));
}

void graph_kinds() {
  cudaStream_t origin = nullptr;
  cudaStream_t joined = nullptr;
  cudaEvent_t event = nullptr;
  cudaGraph_t graph = nullptr;
  in_range("objects", [&](void*&) {
    CHECK(cudaStreamCreate(&origin));
    CHECK(cudaStreamCreateWithPriority(&joined, cudaStreamNonBlocking, 0));
    CHECK(cudaEventCreate(&event));
  });
  in_range("capture", [&](void*& block) {
    CHECK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    CHECK(cudaEventRecord(event, origin));
    CHECK(cudaStreamWaitEvent(joined, event));
    CHECK(cudaMallocAsync(&block, 100 * mib, joined));
    CHECK(cudaEventRecord(event, joined));
    CHECK(cudaStreamWaitEvent(origin, event));
    CHECK(cudaFreeAsync(block, origin));
    CHECK(cudaStreamEndCapture(origin, &graph));
  });
  in_range("graph-launch", [&](void*&) { launch_three_times(graph); });
  in_range("graph-nodes", [&](void*&) {
    cudaMemAllocNodeParams request{};
    request.poolProps.allocType = cudaMemAllocationTypePinned;
    request.poolProps.location.type = cudaMemLocationTypeDevice;
    request.bytesize = 9 * mib;
    cudaGraphNode_t allocation = nullptr;
    cudaGraphNode_t release = nullptr;
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddMemAllocNode(&allocation, graph, nullptr, 0, &request));
    CHECK(cudaGraphAddMemFreeNode(&release, graph, &allocation, 1, request.dptr));
    launch_three_times(graph);
  });
  CHECK(cudaEventDestroy(event));
  CHECK(cudaStreamDestroy(joined));
}

CUdeviceptr map_and_release(std::size_t bytes) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr address = 0;
  DRIVER(cuMemCreate, &handle, bytes, &properties, 0);
  DRIVER(cuMemAddressReserve, &address, bytes, 0, 0, 0);
  DRIVER(cuMemMap, address, bytes, 0, handle, 0);
  DRIVER(cuMemRelease, handle);
  return address;
}

void driver_kinds() {
  in_range("vmm", [](void*&) { DRIVER(cuMemUnmap, map_and_release(4 * mib), 4 * mib); });
  in_range("vmm-still-mapped", [](void*&) { map_and_release(2 * mib); });
  in_range("module", [](void*&) {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    DRIVER(cuModuleLoadData, &module,
           ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry nothing() { ret; }");
    DRIVER(cuModuleGetFunction, &function, module, "nothing");
    DRIVER(cuModuleUnload, module);
  });
  in_range("second-context", [](void*&) {
    CUcontext context = nullptr;
    CUdeviceptr address = 0;
    using create = CUresult (*)(CUcontext*, unsigned, CUdevice);
    CHECK(reinterpret_cast<create>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxCreate_v2"))(
        &context, 0, 0));
    DRIVER(cuMemAlloc, &address, 777);
    DRIVER(cuCtxDestroy, context);
  });
}

}  // namespace

int main() {
  CHECK(cudaFree(nullptr));
  plain_kinds();
  ordered_kinds();
  graph_kinds();
  driver_kinds();
  in_range("before-reset", [](void*& block) { CHECK(cudaMalloc(&block, 11 * mib)); });
  CHECK(cudaDeviceReset());
  in_range("after-reset", [](void*& block) {
    CHECK(cudaMalloc(&block, 333));
    CHECK(cudaFree(block));
  });
}
