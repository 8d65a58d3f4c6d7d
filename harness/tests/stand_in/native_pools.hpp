#pragma once

// Small pools with the symbols of `pool_classes`. They all hand out their blocks in one way, and
// each counts a block's size as its library does.

#include <atomic>
#include <cstddef>
#include <string>
#include <utility>

struct CUstream_st;

#pragma GCC visibility push(default)

// NOLINTBEGIN(readability-identifier-naming): these are the libraries' names.

// The prefix keeps it from being taken for the user's code.
namespace vramledger_toy {

enum class memory { device, mapped, pinned, host };

// Whether the variable EDITS has this word.
bool has(const char* edit);
void report_by_hand(const void* block, std::size_t bytes);  // with 0 bytes, a free

// It reuses a free block of the same size, or else takes the next bytes of its newest chunk.
class free_list {
 public:
  explicit free_list(memory kind = memory::device, std::size_t chunk_bytes = 8 << 20)
      : kind_(kind), chunk_bytes_(chunk_bytes) {}

  void* take(std::size_t bytes);
  void give(void* start);
  bool resize(void* start, std::size_t bytes);  // only the newest can grow
  void add_chunk(std::size_t bytes);
  void drop_chunks();

  // If set, chunks come from here.
  void* (*upstream)(std::size_t bytes) = nullptr;
  std::size_t live = 0;
  std::size_t peak = 0;

 private:
  struct block {
    char* start = nullptr;
    std::size_t bytes = 0;
    bool is_live = false;
  };

  block* find(const void* start);
  void count(std::size_t before, std::size_t after);

  memory kind_;
  std::size_t chunk_bytes_;
  std::atomic<bool> is_locked_{false};
  char* next_ = nullptr;
  char* end_ = nullptr;
  block blocks_[512];  // NOLINT(modernize-avoid-c-arrays): <array> would double the time to compile
  int block_count_ = 0;
  block chunks_[512];  // NOLINT(modernize-avoid-c-arrays)
  int chunk_count_ = 0;
};

}  // namespace vramledger_toy

namespace amrex {

struct Arena {
  static void Initialize();
};

struct CArena {
  explicit CArena(vramledger_toy::memory kind = {}) : list(kind) {}
  virtual ~CArena();
  virtual void* alloc(std::size_t bytes) final;
  virtual void free(void* block) final;
  std::pair<void*, std::size_t> alloc_in_place(void* block, std::size_t least, std::size_t most);
  void* shrink_in_place(void* block, std::size_t bytes);
#ifdef TOY_NEXT_RELEASE
  void* alloc(std::size_t bytes, int stream);
#endif

  vramledger_toy::free_list list;
};

CArena& The_Arena();

}  // namespace amrex

namespace umpire::strategy {

struct AllocationStrategy {
  virtual ~AllocationStrategy() = default;
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* block, std::size_t bytes) = 0;
  void* allocate_named(const std::string& name, std::size_t bytes);

  vramledger_toy::free_list list;
};

struct QuickPool : AllocationStrategy {
  void* allocate(std::size_t bytes) override;
  void deallocate(void* block, std::size_t bytes) override;
  void coalesce();
};

struct DynamicPoolList : AllocationStrategy {
  void* allocate(std::size_t bytes) override;
  void deallocate(void* block, std::size_t bytes) override;
};

struct FixedPool : AllocationStrategy {
  FixedPool();
  void* allocate(std::size_t bytes) override;
  void deallocate(void* block, std::size_t bytes) override;
};

}  // namespace umpire::strategy

namespace cuda {

struct stream_ref {
  CUstream_st* stream = nullptr;
};

}  // namespace cuda

namespace rmm {

struct cuda_stream_view {
  CUstream_st* stream = nullptr;
};

namespace mr {
namespace detail {

template <class Pool>
struct stream_ordered_memory_resource {  // NOLINT(bugprone-crtp-constructor-accessibility)
  void* do_allocate(std::size_t bytes, cuda_stream_view stream);
  void do_deallocate(void* block, std::size_t bytes, cuda_stream_view stream);

  vramledger_toy::free_list list;
};

struct block {
  void* start = nullptr;
  std::size_t bytes = 0;
  bool is_head = false;
};

struct pool_memory_resource_impl {
  pool_memory_resource_impl();
  std::pair<block, block> allocate_from_block(const block& found, std::size_t bytes);
  block free_block(void* start, std::size_t bytes);
  void* allocate(std::size_t bytes);
  void deallocate(void* start, std::size_t bytes);

  vramledger_toy::free_list list;
};

struct block_base {
  void* start = nullptr;
};

struct fixed_size_memory_resource_impl {
  fixed_size_memory_resource_impl();
  std::pair<block_base, block_base> allocate_from_block(const block_base& found, std::size_t bytes);
  block_base free_block(void* start, std::size_t bytes);
  void* allocate(std::size_t bytes);
  void deallocate(void* start, std::size_t bytes);

  vramledger_toy::free_list list;
};

struct arena_memory_resource_impl {
  arena_memory_resource_impl();
  void* allocate(cuda::stream_ref stream, std::size_t bytes, std::size_t alignment);
  void deallocate(cuda::stream_ref stream, void* start, std::size_t bytes, std::size_t alignment);

  vramledger_toy::free_list list;
};

}  // namespace detail

struct pool_memory_resource : detail::stream_ordered_memory_resource<pool_memory_resource> {
  pool_memory_resource();
};

}  // namespace mr
}  // namespace rmm

struct ggml_cuda_pool_vmm {
  void* alloc(std::size_t bytes, std::size_t* given);
  void free(void* block, std::size_t bytes);

  vramledger_toy::free_list list{vramledger_toy::memory::mapped, 2 << 20};
};

struct ggml_cuda_pool_leg {
  void* alloc(std::size_t bytes, std::size_t* given);
  void free(void* block, std::size_t bytes);

  vramledger_toy::free_list list{vramledger_toy::memory::device, 0};
};

namespace cub {
inline namespace CUB_300001_SM_900 {

// It starts CUDA if the program has not.
struct CachingDeviceAllocator {
  int DeviceAllocate(int device, void** block, std::size_t bytes, CUstream_st* stream);
  int DeviceFree(int device, void* block);

  vramledger_toy::free_list list{vramledger_toy::memory::device, 0};
};

}  // namespace CUB_300001_SM_900
}  // namespace cub

extern "C" void amrex_elixir_delete(void* vector_of_pairs);
extern "C" void amrex_asyncarray_delete(void* pointers);

// NOLINTEND(readability-identifier-naming)

namespace vramledger_toy {

void start_cuda();
void launch(const char* kernel = "advance");
// Tells CUPTI's subscriber that a host function is queued, and leaves it to the caller to run it.
void queue_on_stream(void (*function)(void*), void* argument);
void* take_from_driver(std::size_t bytes);

}  // namespace vramledger_toy

#pragma GCC visibility pop
