// The driver's part. Kernels run on the host, and are written apart from the real ones.

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <string>

#include "stand_in/stand_in.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): device addresses are host pointers here.

namespace {

using namespace stand_in;
using word = std::uint32_t;

struct host_block {
  std::size_t bytes;
  int card;
  std::int64_t held;
};

std::mutex blocks_mutex;
auto& blocks = *new std::map<CUdeviceptr, host_block>;
std::array<std::atomic<int>, 16> retained;
std::atomic<int> current_card{-1};
std::atomic<std::uint64_t> last_handle{0x1000};
std::atomic<std::int64_t> prefetched_bytes;  // NVML counts these for no process
std::array<word, 2> sums;

CUcontext context_of(int card) {
  return card < 0 ? nullptr : reinterpret_cast<CUcontext>(&retained.at(card));
}

template <class Handle>
CUresult make(Handle* handle) {
  *handle = reinterpret_cast<Handle>(last_handle += 16);
  return CUDA_SUCCESS;
}

template <class Value, class Given>
CUresult answer(Value* where, Given value) {
  *where = static_cast<Value>(value);
  return CUDA_SUCCESS;
}

CUresult log_call(const std::string& line) {
  if (const char* file = std::getenv("STAND_IN_LOG"))
    std::ofstream(file, std::ios::app) << line << '\n';
  return CUDA_SUCCESS;
}

std::string describe(const CUmemLocation& location) {
  return location.type == CU_MEM_LOCATION_TYPE_HOST ? "host" : "gpu" + std::to_string(location.id);
}

// Every block takes whole granules, and starts on one.
CUresult take(CUdeviceptr* address, std::size_t bytes, bool on_card) {
  const std::int64_t granules =
      (static_cast<std::int64_t>(bytes) + 2 * mib - 1) / (2 * mib) * (2 * mib);
  const int card = current_card;
  if (card < 0) return CUDA_ERROR_INVALID_CONTEXT;
  if (on_card && held(card) + granules > capacity()) return CUDA_ERROR_OUT_OF_MEMORY;
  void* memory = mmap(nullptr, granules, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
  const std::lock_guard lock(blocks_mutex);
  blocks[*address = reinterpret_cast<CUdeviceptr>(memory)] = {static_cast<std::size_t>(granules),
                                                              card, on_card ? granules : 0};
  hold(card, on_card ? granules : 0);
  return CUDA_SUCCESS;
}

CUresult give_back(CUdeviceptr address) {
  const std::lock_guard lock(blocks_mutex);
  const auto gone = blocks.extract(address);
  if (gone.empty()) return CUDA_ERROR_INVALID_VALUE;
  hold(gone.mapped().card, -gone.mapped().held);
  munmap(reinterpret_cast<void*>(address), gone.mapped().bytes);
  return CUDA_SUCCESS;
}

template <class Body>
CUresult call(CUpti_CallbackId id, const auto& params, Body body) {
  return traced(id, context_of(current_card), &params, body);
}

void run_kernel(std::string_view name, void** arguments) {
  const auto array = [&](int index) { return *static_cast<word**>(arguments[index]); };
  word* out = array(0);
  if (name == "use_stack") {
    for (word index = 0; index < *static_cast<word*>(arguments[1]); ++index) *out += index;
    return;
  }
  const word* in = array(1);
  const std::uint64_t count = *static_cast<std::uint64_t*>(arguments[3]);
  const auto each = [&](auto value_at) {
    for (std::uint64_t at = 0; at < count; ++at) out[at] = value_at(at);
  };
  if (name == "fill")
    each([seed = *static_cast<word*>(arguments[4])](std::uint64_t at) {
      return static_cast<word>(at + seed) * 2654435761U;
    });
  if (name == "triad")
    each([&, second = array(2)](std::uint64_t at) { return in[at] + 3 * second[at]; });
  if (name == "stencil")
    each([&](std::uint64_t at) {
      return (at > 0 ? in[at - 1] : 0) + 3 * in[at] + (at + 1 < count ? in[at + 1] : 0);
    });
  for (std::uint64_t at = 0; name.starts_with("reduce") && at < count; ++at)
    sums[name == "reduce" ? 0 : 1] += in[at];
  if (has_fault("wrong_result") && name != "reduce_plainly")
    ++(name == "reduce" ? sums[0] : out[count - 1]);
}

}  // namespace

#define STAND_IN_CALL(name, body, ...) \
  call(CUPTI_DRIVER_TRACE_CBID_##name, name##_params{__VA_ARGS__}, [&] { return body; })

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUresult cuInit(unsigned) {
  if (has_fault("no_start")) return CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
  static const int injected = [] {
    const char* path = std::getenv("CUDA_INJECTION64_PATH");
    void* library = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
    return library != nullptr ? reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))()
                              : 1;
  }();
  int count = 0;
  cuDeviceGetCount(&count);
  return injected != 0 && count > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGetCount(int* count) {
  const char* given = std::getenv("STAND_IN_GPUS");
  return answer(count, given != nullptr ? std::atoi(given) : 1);
}

CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  std::strncpy(name, is_set("STAND_IN_MIG") ? "NVIDIA Stand-in MIG 1g.8gb" : "NVIDIA Stand-in",
               size);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice card) {
  *uuid = {};
  return answer(&uuid->bytes[15], card);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice card) {
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, has_fault("volta") ? 7 : 9},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, has_fault("no_concurrent_access") ? 0 : 1},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1'000'000},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 10 + card},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 65'536}};
  return answer(value, values.contains(which) ? values.at(which) : 0);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice card) {
  return traced(CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain, nullptr, nullptr, [&] {
    if (retained.at(card)++ == 0)
      announce_resource(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, context_of(card), card);
    return answer(context, context_of(card));
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice card) {
  return traced(CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRelease_v2, nullptr, nullptr, [&] {
    if (--retained.at(card) == 0)
      announce_resource(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, context_of(card), card);
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  current_card = static_cast<int>(reinterpret_cast<std::atomic<int>*>(context) - retained.data());
  return STAND_IN_CALL(cuCtxSetCurrent, CUDA_SUCCESS, context);
}

CUresult cuCtxGetDevice(CUdevice* card) {
  return current_card < 0 ? CUDA_ERROR_INVALID_CONTEXT : answer(card, current_card.load());
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  *total = capacity();
  return answer(free, capacity() - held(current_card) - neighbours_bytes() - prefetched_bytes);
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, unsigned, CUstream, void** arguments, void**) {
  if (has_fault("crash")) std::raise(SIGKILL);
  while (has_fault("hang")) pause();
  run_kernel(reinterpret_cast<const char*>(kernel), arguments);
  return CUDA_SUCCESS;
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute, CUkernel kernel, CUdevice) {
  return answer(
      value, std::strstr(reinterpret_cast<const char*>(kernel), "deep") != nullptr ? 9 * 1024 : 0);
}

CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule, const char* name) {
  for (const char* known : {"fill", "triad", "stencil", "reduce", "reduce_plainly", "use_stack"}) {
    if (std::strcmp(known, name) == 0)
      return answer(kernel, reinterpret_cast<CUfunction>(const_cast<char*>(known)));
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetName(const char** name, CUfunction kernel) {
  return answer(name, reinterpret_cast<const char*>(kernel));
}
CUresult cuKernelGetName(const char**, CUkernel) {
  return CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  log_call("managed " + std::to_string(bytes));
  return STAND_IN_CALL(cuMemAllocManaged, take(address, bytes, false), address, bytes, flags);
}

CUresult cuMemAdvise_v2(CUdeviceptr, size_t bytes, CUmem_advise advice, CUmemLocation location) {
  if (has_fault("no_concurrent_access")) return CUDA_ERROR_INVALID_DEVICE;
  constexpr std::array names{"",      "read_mostly", "unset", "preferred_location",
                             "unset", "accessed_by", "unset"};
  return log_call(std::string("advise ") + names.at(advice) + " " + describe(location) + " " +
                  std::to_string(bytes));
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr, size_t bytes, CUmemLocation location, unsigned,
                               CUstream) {
  if (has_fault("no_concurrent_access")) return CUDA_ERROR_INVALID_DEVICE;
  prefetched_bytes = location.type == CU_MEM_LOCATION_TYPE_HOST
                         ? 0
                         : prefetched_bytes + static_cast<std::int64_t>(bytes);
  return log_call("prefetch " + describe(location) + " " + std::to_string(bytes));
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return STAND_IN_CALL(cuMemAlloc_v2, take(address, bytes, true), address, bytes);
}
CUresult cuMemFree(CUdeviceptr address) {
  return STAND_IN_CALL(cuMemFree_v2, give_back(address), address);
}
CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream) {
  return take(address, bytes, true);
}
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream) {
  return give_back(address);
}
CUresult cuMemHostAlloc(void** host, size_t bytes, unsigned) {
  return take(reinterpret_cast<CUdeviceptr*>(host), bytes, false);
}
CUresult cuMemFreeHost(void* host) {
  return give_back(reinterpret_cast<CUdeviceptr>(host));
}
CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t, CUdeviceptr,
                             unsigned long long) {
  return take(address, bytes, false);
}
CUresult cuMemAddressFree(CUdeviceptr address, size_t) {
  return give_back(address);
}
CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp*,
                                       CUmemAllocationGranularity_flags) {
  return answer(bytes, 2 * mib);
}
CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes,
                     const CUmemAllocationProp* where, unsigned long long flags) {
  return STAND_IN_CALL(cuMemCreate, take(handle, bytes, true), handle, bytes, where, flags);
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return STAND_IN_CALL(cuMemRelease, give_back(handle), handle);
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute, CUdeviceptr) {
  return answer(static_cast<size_t*>(value), imported_bytes);
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream) {
  return cuMemcpy(to, from, bytes);
}
CUresult cuGetErrorName(CUresult, const char** name) {
  return answer(name, "CUDA_ERROR_OF_THE_STAND_IN");
}
CUresult cuDeviceGet(CUdevice* card, int ordinal) {
  return answer(card, ordinal);
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) {
  return answer(bytes, capacity());
}
CUresult cuCtxGetLimit(size_t* bytes, CUlimit) {
  return answer(bytes, 1024);
}
CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return answer(mode, CU_MODULE_LAZY_LOADING);
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t*, CUmodule, const char*) {
  return answer(address, reinterpret_cast<CUdeviceptr>(sums.data()));
}
CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice) {
  return make(pool);
}
CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return STAND_IN_CALL(cuStreamCreate, make(stream), stream, flags);
}
CUresult cuEventCreate(CUevent* event, unsigned) {
  return make(event);
}
CUresult cuGraphCreate(CUgraph* graph, unsigned) {
  return make(graph);
}
CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph, const CUgraphNode*, size_t) {
  return make(node);
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph, unsigned long long) {
  return make(executable);
}
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  if (has_fault("no_binary")) return CUDA_ERROR_NO_BINARY_FOR_GPU;
  const char* target = std::strstr(static_cast<const char*>(image), ".target sm_");
  if (has_fault("volta") && target != nullptr && std::atoi(std::strchr(target, '_') + 1) > 70)
    return CUDA_ERROR_INVALID_PTX;
  return make(module);
}
extern "C" CUresult cuProfilerStart() {
  return log_call("profiler on");
}
extern "C" CUresult cuProfilerStop() {
  return log_call("profiler off");
}

// These have nothing to do on host memory.
CUresult cuCtxSynchronize() {
  return CUDA_SUCCESS;
}
CUresult cuMemMap(CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle, unsigned long long) {
  return CUDA_SUCCESS;
}
CUresult cuMemUnmap(CUdeviceptr, size_t) {
  return CUDA_SUCCESS;
}
CUresult cuMemSetAccess(CUdeviceptr, size_t, const CUmemAccessDesc*, size_t) {
  return CUDA_SUCCESS;
}
CUresult cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute, void*) {
  return CUDA_SUCCESS;
}
CUresult cuMemPoolTrimTo(CUmemoryPool, size_t) {
  return CUDA_SUCCESS;
}
CUresult cuStreamDestroy(CUstream stream) {
  return STAND_IN_CALL(cuStreamDestroy_v2, CUDA_SUCCESS, stream);
}
CUresult cuEventDestroy(CUevent) {
  return CUDA_SUCCESS;
}
CUresult cuGraphDestroy(CUgraph) {
  return CUDA_SUCCESS;
}
CUresult cuGraphExecDestroy(CUgraphExec) {
  return CUDA_SUCCESS;
}
CUresult cuModuleUnload(CUmodule) {
  return CUDA_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
// NOLINTEND(performance-no-int-to-ptr)
