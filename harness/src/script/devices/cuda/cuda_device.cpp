// Runs a script's operations on a real GPU, through the driver API.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "common/base/limits.hpp"
#include "common/support/text.hpp"
#include "script/devices/cuda/context.hpp"
#include "script/devices/cuda/kernel_launcher.hpp"
#include "script/devices/cuda/managed_blocks.hpp"
#include "script/devices/current_gpu.hpp"
#include "script/devices/real_device.hpp"

namespace vramledger {
namespace {

// Host copies of mapped arrays share one window, so that the host needs no memory of the card's
// size.
constexpr std::int64_t host_window_bytes = 4 * mib;

template <class Handle>
std::uint64_t as_number(Handle* handle) {
  return reinterpret_cast<std::uint64_t>(handle);
}

template <class Handle>
Handle as_handle(std::uint64_t number) {
  return reinterpret_cast<Handle>(number);  // NOLINT(performance-no-int-to-ptr)
}

std::size_t size_of(std::int64_t bytes) {
  return static_cast<std::size_t>(bytes);
}

class cuda_device final : public real_device {
 public:
  cuda_device(const gpu_properties& gpu, allocator_sizes sizes)
      : gpu_(gpu),
        sizes_(sizes),
        context_(gpu.ordinal),
        usage_(gpu),
        bare_context_(usage_.read_from_nvml()) {}

  [[nodiscard]] device_identity identity() const override {
    CUmoduleLoadingMode loading{};
    VRAMLEDGER_CUDA(cuModuleGetLoadingMode, &loading);
    return identity_of_card(gpu_.name, gpu_.uuid, gpu_.memory,
                            software_of(nvml_card::driver_version(), toolkit_named(CUDA_VERSION),
                                        loading != CU_MODULE_LAZY_LOADING));
  }

  [[nodiscard]] allocator_sizes sizes() const override { return sizes_; }
  [[nodiscard]] std::optional<std::int64_t> context_bytes() const override { return bare_context_; }
  [[nodiscard]] std::int64_t free_bytes() const override { return free_on_current_card(); }

  [[nodiscard]] std::int64_t default_stack_bytes() const override {
    std::size_t bytes = 0;
    VRAMLEDGER_CUDA(cuCtxGetLimit, &bytes, CU_LIMIT_STACK_SIZE);
    return static_cast<std::int64_t>(bytes);
  }

  std::optional<std::int64_t> bytes_above_context() override {
    const std::optional<std::int64_t> own =
        std::exchange(just_synchronized_, false) ? usage_.read_from_nvml() : usage_.read();
    return own && bare_context_ ? std::optional(*own - *bare_context_) : std::nullopt;
  }

  std::uint64_t allocate(memory_kind kind, std::int64_t bytes) override {
    CUdeviceptr address = 0;
    void* host = nullptr;
    switch (kind) {
      case memory_kind::pooled:
      case memory_kind::device: VRAMLEDGER_CUDA(cuMemAlloc, &address, size_of(bytes)); break;
      case memory_kind::async:
        VRAMLEDGER_CUDA(cuMemAllocAsync, &address, size_of(bytes), nullptr);
        // As after each stream-ordered call, so that the readings are the same in every run.
        VRAMLEDGER_CUDA(cuCtxSynchronize);
        break;
      case memory_kind::vmm: address = allocate_mapped(bytes); break;
      case memory_kind::pinned:
        VRAMLEDGER_CUDA(cuMemHostAlloc, &host, size_of(bytes), CU_MEMHOSTALLOC_DEVICEMAP);
        address = as_number(host);
        break;
      case memory_kind::managed: address = allocate_managed(bytes); break;
    }
    unwritten_.insert(address);
    return address;
  }

  void release(memory_kind kind, buffer memory) override {
    unwritten_.erase(memory.address);
    if (kind == memory_kind::async) {
      VRAMLEDGER_CUDA(cuMemFreeAsync, memory.address, nullptr);
      VRAMLEDGER_CUDA(cuCtxSynchronize);
    } else if (kind == memory_kind::vmm) {
      VRAMLEDGER_CUDA(cuCtxSynchronize);
      VRAMLEDGER_CUDA(cuMemUnmap, memory.address, mapped_size(memory.bytes));
      VRAMLEDGER_CUDA(cuMemAddressFree, memory.address, mapped_size(memory.bytes));
    } else if (kind == memory_kind::pinned) {
      VRAMLEDGER_CUDA(cuMemFreeHost, as_handle<void*>(memory.address));
    } else {
      VRAMLEDGER_CUDA(cuMemFree, memory.address);
      managed_.remove(memory.address);
    }
  }

  void set_mem_pool_threshold(std::int64_t bytes) override {
    auto threshold = static_cast<cuuint64_t>(bytes);
    VRAMLEDGER_CUDA(cuMemPoolSetAttribute, mem_pool(), CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                    &threshold);
    VRAMLEDGER_CUDA(cuCtxSynchronize);
  }

  void trim_mem_pool(std::int64_t bytes) override {
    VRAMLEDGER_CUDA(cuMemPoolTrimTo, mem_pool(), size_of(bytes));
  }

  std::uint64_t create(object_kind kind) override {
    if (kind == object_kind::stream) {
      CUstream stream = nullptr;
      VRAMLEDGER_CUDA(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
      return as_number(stream);
    }
    if (kind == object_kind::sync_event) {
      CUevent event = nullptr;
      VRAMLEDGER_CUDA(cuEventCreate, &event, CU_EVENT_DEFAULT);
      return as_number(event);
    }
    CUgraph graph = nullptr;
    CUgraphNode node = nullptr;
    CUgraphExec executable = nullptr;
    VRAMLEDGER_CUDA(cuGraphCreate, &graph, 0);
    VRAMLEDGER_CUDA(cuGraphAddEmptyNode, &node, graph, nullptr, 0);
    VRAMLEDGER_CUDA(cuGraphInstantiateWithFlags, &executable, graph, 0);
    VRAMLEDGER_CUDA(cuGraphDestroy, graph);
    return as_number(executable);
  }

  void destroy(object_kind kind, std::uint64_t handle) override {
    switch (kind) {
      case object_kind::stream:
        VRAMLEDGER_CUDA(cuStreamDestroy, as_handle<CUstream>(handle));
        break;
      case object_kind::sync_event:
        VRAMLEDGER_CUDA(cuEventDestroy, as_handle<CUevent>(handle));
        break;
      case object_kind::graph:
        VRAMLEDGER_CUDA(cuGraphExecDestroy, as_handle<CUgraphExec>(handle));
        break;
    }
  }

  void copy(buffer memory, side to) override {
    // Each direction has its own window, so that a copy to the host cannot overwrite the varied
    // data that later copies send.
    std::vector<kernel_math::word>& window = to == side::device ? outgoing_ : incoming_;
    if (window.empty()) {
      window.resize(host_window_bytes / sizeof(kernel_math::word));
      std::iota(window.begin(), window.end(), 1);
    }
    for (std::int64_t done = 0; done < memory.bytes; done += host_window_bytes) {
      const CUdeviceptr on_device = memory.address + size_of(done);
      const CUdeviceptr on_host = as_number(window.data());
      VRAMLEDGER_CUDA(cuMemcpyAsync, to == side::device ? on_device : on_host,
                      to == side::device ? on_host : on_device,
                      size_of(std::min(host_window_bytes, memory.bytes - done)), nullptr);
    }
    if (to == side::device) unwritten_.erase(memory.address);
  }

  void write_pointers(buffer table, std::span<const buffer> targets) override {
    std::vector<std::uint64_t> addresses(targets.size());
    std::ranges::transform(targets, addresses.begin(), &buffer::address);
    VRAMLEDGER_CUDA(cuMemcpy, table.address, as_number(addresses.data()),
                    addresses.size() * sizeof addresses[0]);
  }

  void prefetch(buffer managed, side to) override {
    if (!takes_managed_hints(gpu_.ordinal)) return;
    managed_.note_move(managed.address, to);
    VRAMLEDGER_CUDA(cuMemPrefetchAsync_v2, managed.address, size_of(managed.bytes), location_of(to),
                    0, nullptr);
  }

  void advise(buffer managed, advice_kind advice, side location) override {
    if (!takes_managed_hints(gpu_.ordinal)) return;
    constexpr std::array calls{
        CU_MEM_ADVISE_SET_PREFERRED_LOCATION, CU_MEM_ADVISE_SET_ACCESSED_BY,
        CU_MEM_ADVISE_SET_READ_MOSTLY,        CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION,
        CU_MEM_ADVISE_UNSET_ACCESSED_BY,      CU_MEM_ADVISE_UNSET_READ_MOSTLY};
    VRAMLEDGER_CUDA(cuMemAdvise_v2, managed.address, size_of(managed.bytes),
                    calls[static_cast<std::size_t>(advice)], location_of(location));
  }

  bool compute(kernel_kind kernel, std::span<const buffer> arrays) override {
    for (const buffer& array : arrays) managed_.note_move(array.address, side::device);
    // Fresh memory may be all zeros, on which a wrong kernel looks right.
    for (const buffer& input :
         arrays.subspan(kernel == kernel_kind::reduce ? arrays.size() - 1 : 1)) {
      if (unwritten_.erase(input.address) > 0) kernels().launch(kernel_kind::fill, {&input, 1});
    }
    if (kernel != kernel_kind::reduce) unwritten_.erase(arrays[0].address);
    return kernels().run_and_verify(kernel, arrays);
  }

  bool use_stack(std::int64_t frame_bytes) override {
    return kernels().run_with_stack(frame_bytes);
  }

  void set_profiler(bool on) override { switch_profiler(on); }

  void synchronize() override {
    VRAMLEDGER_CUDA(cuCtxSynchronize);
    just_synchronized_ = true;
  }

 private:
  kernel_launcher& kernels() { return kernels_ ? *kernels_ : kernels_.emplace(); }

  [[nodiscard]] CUmemLocation location_of(side where) const {
    if (where == side::host) return {CU_MEM_LOCATION_TYPE_HOST, 0};
    return {CU_MEM_LOCATION_TYPE_DEVICE, context_.card()};
  }

  [[nodiscard]] CUmemoryPool mem_pool() const {
    CUmemoryPool handle = nullptr;
    VRAMLEDGER_CUDA(cuDeviceGetDefaultMemPool, &handle, context_.card());
    return handle;
  }

  [[nodiscard]] CUmemAllocationProp physical_memory() const {
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = location_of(side::device);
    return properties;
  }

  [[nodiscard]] std::size_t mapped_size(std::int64_t bytes) const {
    const CUmemAllocationProp properties = physical_memory();
    std::size_t granule = 0;
    VRAMLEDGER_CUDA(cuMemGetAllocationGranularity, &granule, &properties,
                    CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    return size_of(round_up(bytes, static_cast<std::int64_t>(granule)));
  }

  // The handle is released at once: the memory then lives as long as its mapping.
  [[nodiscard]] CUdeviceptr allocate_mapped(std::int64_t bytes) const {
    const std::size_t size = mapped_size(bytes);
    const CUmemAllocationProp properties = physical_memory();
    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle = 0;
    CUdeviceptr address = 0;
    VRAMLEDGER_CUDA(cuMemCreate, &handle, size, &properties, 0);
    VRAMLEDGER_CUDA(cuMemAddressReserve, &address, size, 0, 0, 0);
    VRAMLEDGER_CUDA(cuMemMap, address, size, 0, handle, 0);
    VRAMLEDGER_CUDA(cuMemRelease, handle);
    VRAMLEDGER_CUDA(cuMemSetAccess, address, size, &access, 1);
    return address;
  }

  CUdeviceptr allocate_managed(std::int64_t bytes) {
    const std::int64_t free = free_on_current_card();
    const std::optional<std::int64_t> plain = usage_.read_from_nvml();
    const std::int64_t unexplained =
        plain && bare_context_ ? free_at_start_ - free - (*plain - *bare_context_) : 0;
    if (const std::int64_t needed = managed_.bytes_off_card(unexplained) + bytes; needed > free) {
      throw out_of_memory(
          fmt::format("out of memory: {} of managed memory is more than the card has free",
                      format_bytes(needed)));
    }
    CUdeviceptr address = 0;
    VRAMLEDGER_CUDA(cuMemAllocManaged, &address, size_of(bytes), CU_MEM_ATTACH_GLOBAL);
    managed_.add(address, bytes);
    return address;
  }

  gpu_properties gpu_;
  allocator_sizes sizes_;
  primary_context context_;
  process_usage usage_;
  std::optional<std::int64_t> bare_context_;
  std::optional<kernel_launcher> kernels_;
  std::unordered_set<std::uint64_t> unwritten_;
  std::vector<kernel_math::word> outgoing_;
  std::vector<kernel_math::word> incoming_;
  managed_blocks managed_;
  std::int64_t free_at_start_ = free_on_current_card();
  bool just_synchronized_ = false;
};

}  // namespace

std::unique_ptr<real_device> open_gpu(const gpu_properties& gpu, allocator_sizes sizes) {
  return std::make_unique<cuda_device>(gpu, sizes);
}

}  // namespace vramledger
