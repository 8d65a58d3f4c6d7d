#include "stand_in/native_pools.hpp"

#include <sched.h>

#include <cstdlib>
#include <cstring>
#include <new>

#include "stand_in/stand_in.hpp"

#ifdef TOY_REPORTS_BY_HAND
#include "vramledger/vramledger.h"
#endif

// A real pool's functions are too large to be inlined, and these must not be either.
#ifdef __clang__
#define TOY_OUT_OF_LINE [[gnu::noinline]]
#else
#define TOY_OUT_OF_LINE [[gnu::noinline, gnu::noclone]]
#endif

// NOLINTBEGIN(performance-no-int-to-ptr)

namespace vramledger_toy {
namespace {

constexpr std::size_t toy_granule = 2 << 20;

void require(CUresult result) {
  if (result != CUDA_SUCCESS) std::exit(9);
}

std::size_t rounded(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

class spin_lock {
 public:
  explicit spin_lock(std::atomic<bool>& flag) : flag_(flag) {
    while (flag_.exchange(true)) sched_yield();
  }
  spin_lock(const spin_lock&) = delete;
  spin_lock& operator=(const spin_lock&) = delete;
  ~spin_lock() { flag_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool>& flag_;
};

// For the calls that the stand-in's driver does not announce.
template <class Params>
void announce_call(CUpti_CallbackId id, const Params& params) {
  stand_in::traced(id, nullptr, &params, [] { return CUDA_SUCCESS; });
}

void map_granule(const char* address) {
  CUmemAllocationProp kind{};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemGenericAllocationHandle handle = 0;
  require(cuMemCreate(&handle, toy_granule, &kind, 0));
  announce_call(CUPTI_DRIVER_TRACE_CBID_cuMemMap,
                cuMemMap_params{reinterpret_cast<CUdeviceptr>(address), toy_granule, 0, handle, 0});
  require(cuMemRelease(handle));
}

}  // namespace

bool has(const char* edit) {
  static const char* const edits = std::getenv("EDITS");
  return edits != nullptr && std::strstr(edits, edit) != nullptr;
}

void report_by_hand([[maybe_unused]] const void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef TOY_REPORTS_BY_HAND
  bytes > 0 ? vramledger_pool_alloc_in("AMReX", -1, block, static_cast<std::int64_t>(bytes))
            : vramledger_pool_free_in("AMReX", -1, block);
#endif
}

void start_cuda() {
  CUcontext context = nullptr;
  require(cuInit(0));
  require(cuDevicePrimaryCtxRetain(&context, 0));
  require(cuCtxSetCurrent(context));
}

void launch(const char* kernel) {
  stand_in::launch(kernel);
}

void queue_on_stream(void (*function)(void*), void* argument) {
  announce_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc,
                cuLaunchHostFunc_params{nullptr, function, argument});
}

void* take_from_driver(std::size_t bytes) {
  CUdeviceptr address = 0;
  require(cuMemAlloc(&address, bytes));
  return reinterpret_cast<void*>(address);
}

void free_list::add_chunk(std::size_t bytes) {
  void* start = nullptr;
  if (kind_ == memory::mapped) {
    CUdeviceptr range = 0;
    if (end_ == nullptr) require(cuMemAddressReserve(&range, 64 * toy_granule, 0, 0, 0));
    if (end_ == nullptr) next_ = end_ = reinterpret_cast<char*>(range);
    for (; end_ < next_ + bytes; end_ += toy_granule) map_granule(end_);
    return;
  }
  if (kind_ == memory::pinned) require(cuMemHostAlloc(&start, bytes, 0));
  if (kind_ == memory::host) start = std::malloc(bytes);
  if (kind_ == memory::device)
    start = upstream != nullptr ? upstream(bytes) : take_from_driver(bytes);
  next_ = static_cast<char*>(start);
  end_ = next_ + bytes;
  chunks_[chunk_count_++] = {next_, bytes};
}

void free_list::drop_chunks() {
  if (kind_ == memory::mapped) {
    announce_call(CUPTI_DRIVER_TRACE_CBID_cuMemUnmap,
                  cuMemUnmap_params{reinterpret_cast<CUdeviceptr>(blocks_[0].start),
                                    static_cast<std::size_t>(end_ - blocks_[0].start)});
  }
  while (chunk_count_ > 0 && kind_ == memory::device)
    require(cuMemFree(reinterpret_cast<CUdeviceptr>(chunks_[--chunk_count_].start)));
  next_ = end_ = nullptr;
  block_count_ = 0;
  live = 0;
}

free_list::block* free_list::find(const void* start) {
  for (int index = 0; index < block_count_; ++index) {
    if (blocks_[index].start == start) return &blocks_[index];
  }
  std::abort();
}

void free_list::count(std::size_t before, std::size_t after) {
  live += after - before;
  if (live > peak) peak = live;
}

void* free_list::take(std::size_t bytes) {
  const spin_lock lock(is_locked_);
  count(0, bytes);
  for (int index = 0; index < block_count_; ++index) {
    block& each = blocks_[index];
    if (each.bytes == bytes && !std::exchange(each.is_live, true)) return each.start;
  }
  if (next_ == nullptr || next_ + bytes > end_)
    add_chunk(bytes > chunk_bytes_ || kind_ == memory::mapped ? bytes : chunk_bytes_);
  blocks_[block_count_++] = {.start = next_, .bytes = bytes, .is_live = true};
  return std::exchange(next_, next_ + bytes);
}

void free_list::give(void* start) {
  const spin_lock lock(is_locked_);
  block* found = find(start);
  found->is_live = false;
  count(found->bytes, 0);
}

bool free_list::resize(void* start, std::size_t bytes) {
  const spin_lock lock(is_locked_);
  block* found = find(start);
  const bool is_newest = found->start + found->bytes == next_;
  if (bytes > found->bytes && (!is_newest || found->start + bytes > end_)) return false;
  if (is_newest) next_ = found->start + bytes;
  count(std::exchange(found->bytes, bytes), bytes);
  return true;
}

}  // namespace vramledger_toy

using vramledger_toy::rounded;

namespace amrex {

CArena& The_Arena() {
  static CArena arena;
  return arena;
}

TOY_OUT_OF_LINE void Arena::Initialize() {
  void* all = The_Arena().alloc(std::size_t{64} << 20);
  The_Arena().shrink_in_place(all, 16);
  The_Arena().free(all);
  The_Arena().list.peak = 0;
}

CArena::~CArena() = default;

TOY_OUT_OF_LINE void* CArena::alloc(std::size_t bytes) {
  // These three sizes ask for the faults of a pool that is not what it seems.
  static char host_bytes[16];  // NOLINT(modernize-avoid-c-arrays)
  static void* latest = nullptr;
  if (bytes == 1001) return host_bytes;
  if (bytes == 1002) return latest;
  void* block = list.take(rounded(bytes == (std::size_t{1} << 29) + 1003 ? 16 : bytes, 16));
  if (bytes == 1000) latest = block;
  static const bool reports = vramledger_toy::has("hand_inside");
  if (reports) vramledger_toy::report_by_hand(block, rounded(bytes, 16));
  return block;
}

TOY_OUT_OF_LINE void CArena::free(void* block) {
  if (block == nullptr) return;
  static const bool reports = vramledger_toy::has("hand_inside");
  if (reports) vramledger_toy::report_by_hand(block, 0);
  list.give(block);
}

TOY_OUT_OF_LINE std::pair<void*, std::size_t> CArena::alloc_in_place(void* block,
                                                                     std::size_t /*least*/,
                                                                     std::size_t most) {
  most = rounded(most, 16);
  return {block != nullptr && list.resize(block, most) ? block : list.take(most), most};
}

TOY_OUT_OF_LINE void* CArena::shrink_in_place(void* block, std::size_t bytes) {
  list.resize(block, rounded(bytes, 16));
  return block;
}

#ifdef TOY_NEXT_RELEASE
void* CArena::alloc(std::size_t bytes, int /*stream*/) {
  return list.take(bytes);
}
#endif

}  // namespace amrex

void amrex_elixir_delete(void* vector_of_pairs) {
  void*** ends = static_cast<void***>(vector_of_pairs);
  for (void** pair = ends[0]; pair != ends[1]; pair += 2) amrex::The_Arena().free(*pair);
}

void amrex_asyncarray_delete(void* pointers) {
  amrex::The_Arena().free(*static_cast<void**>(pointers));
}

namespace umpire::strategy {

TOY_OUT_OF_LINE void* AllocationStrategy::allocate_named(const std::string& /*name*/,
                                                         std::size_t bytes) {
  return allocate(bytes);
}

TOY_OUT_OF_LINE void* QuickPool::allocate(std::size_t bytes) {
  if (bytes > std::size_t{1} << 40) throw std::bad_alloc();
  void* volatile block = list.take(bytes);  // as the real one, it stays on the stack meanwhile
  return block;
}

TOY_OUT_OF_LINE void QuickPool::deallocate(void* block, std::size_t /*bytes*/) {
  list.give(block);
}

TOY_OUT_OF_LINE void QuickPool::coalesce() {
  const std::size_t peak = list.peak;
  list.drop_chunks();
  deallocate(allocate(std::size_t{32} << 20), 0);
  list.peak = peak;
}

TOY_OUT_OF_LINE void* DynamicPoolList::allocate(std::size_t bytes) {
  return list.take(bytes);
}

TOY_OUT_OF_LINE void DynamicPoolList::deallocate(void* block, std::size_t /*bytes*/) {
  list.give(block);
}

TOY_OUT_OF_LINE FixedPool::FixedPool() {
  list.add_chunk(8 << 20);
}

TOY_OUT_OF_LINE void* FixedPool::allocate(std::size_t bytes) {
  return list.take(bytes);
}

TOY_OUT_OF_LINE void FixedPool::deallocate(void* block, std::size_t /*bytes*/) {
  list.give(block);
}

}  // namespace umpire::strategy

namespace rmm::mr {

TOY_OUT_OF_LINE pool_memory_resource::pool_memory_resource() {
  list.add_chunk(8 << 20);
}

namespace detail {

using older_pool = stream_ordered_memory_resource<pool_memory_resource>;

template <>
TOY_OUT_OF_LINE void* older_pool::do_allocate(std::size_t bytes, cuda_stream_view /*stream*/) {
  return list.take(rounded(bytes, 256));
}

template <>
TOY_OUT_OF_LINE void older_pool::do_deallocate(void* block, std::size_t /*bytes*/,
                                               cuda_stream_view /*stream*/) {
  list.give(block);
}

TOY_OUT_OF_LINE pool_memory_resource_impl::pool_memory_resource_impl() {
  list.add_chunk(8 << 20);
}

// NOLINTBEGIN(readability-convert-member-functions-to-static): `this` must take its register.
TOY_OUT_OF_LINE std::pair<block, block> pool_memory_resource_impl::allocate_from_block(
    const block& found, std::size_t bytes) {
  asm volatile("" : : "r"(this));
  return {{found.start, bytes}, {}};
}

TOY_OUT_OF_LINE block pool_memory_resource_impl::free_block(void* start, std::size_t bytes) {
  asm volatile("" : : "r"(this));
  return {start, bytes};
}

TOY_OUT_OF_LINE std::pair<block_base, block_base>
fixed_size_memory_resource_impl::allocate_from_block(const block_base& found, std::size_t bytes) {
  asm volatile("" : : "r"(this), "r"(bytes));
  return {found, {}};
}

TOY_OUT_OF_LINE block_base fixed_size_memory_resource_impl::free_block(void* start,
                                                                       std::size_t /*bytes*/) {
  asm volatile("" : : "r"(this));
  return {start};
}
// NOLINTEND(readability-convert-member-functions-to-static)

void* pool_memory_resource_impl::allocate(std::size_t bytes) {
  bytes = rounded(bytes, 256);
  return allocate_from_block({list.take(bytes), bytes}, bytes).first.start;
}

void pool_memory_resource_impl::deallocate(void* start, std::size_t bytes) {
  list.give(free_block(start, bytes).start);
}

TOY_OUT_OF_LINE fixed_size_memory_resource_impl::fixed_size_memory_resource_impl() {
  list.add_chunk(8 << 20);
}

void* fixed_size_memory_resource_impl::allocate(std::size_t bytes) {
  bytes = rounded(bytes, 256);
  return allocate_from_block({list.take(bytes)}, bytes).first.start;
}

void fixed_size_memory_resource_impl::deallocate(void* start, std::size_t bytes) {
  list.give(free_block(start, bytes).start);
}

TOY_OUT_OF_LINE arena_memory_resource_impl::arena_memory_resource_impl() {
  list.add_chunk(8 << 20);
}

TOY_OUT_OF_LINE void* arena_memory_resource_impl::allocate(cuda::stream_ref /*stream*/,
                                                           std::size_t bytes,
                                                           std::size_t /*alignment*/) {
  return list.take(rounded(bytes, 256));
}

TOY_OUT_OF_LINE void arena_memory_resource_impl::deallocate(cuda::stream_ref /*stream*/,
                                                            void* start, std::size_t /*bytes*/,
                                                            std::size_t /*alignment*/) {
  list.give(start);
}

}  // namespace detail
}  // namespace rmm::mr

TOY_OUT_OF_LINE void* ggml_cuda_pool_vmm::alloc(std::size_t bytes, std::size_t* given) {
  return list.take(*given = rounded(bytes, 128));
}

TOY_OUT_OF_LINE void ggml_cuda_pool_vmm::free(void* block, std::size_t /*bytes*/) {
  list.give(block);
}

TOY_OUT_OF_LINE void* ggml_cuda_pool_leg::alloc(std::size_t bytes, std::size_t* given) {
  return list.take(*given = bytes);
}

TOY_OUT_OF_LINE void ggml_cuda_pool_leg::free(void* block, std::size_t /*bytes*/) {
  list.give(block);
}

namespace cub {

TOY_OUT_OF_LINE int CachingDeviceAllocator::DeviceAllocate(int /*device*/, void** block,
                                                           std::size_t bytes,
                                                           CUstream_st* /*stream*/) {
  vramledger_toy::start_cuda();
  std::size_t bin = 512;
  while (bin < bytes) bin *= 2;
  *block = list.take(bin);
  return 0;
}

TOY_OUT_OF_LINE int CachingDeviceAllocator::DeviceFree(int /*device*/, void* block) {
  list.give(block);
  return 0;
}

}  // namespace cub

// NOLINTEND(performance-no-int-to-ptr)
