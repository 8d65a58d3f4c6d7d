#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "common/base/limits.hpp"

// The functions through which the blocks of native pools pass. The watcher hooks them wherever it
// finds their symbols. To add a pool, add a row to `pool_classes`, and one to `known_pools` if its
// library has none.

namespace vramledger {

// Where a call has a pointer or a size.
struct call_value {
  enum class source : std::uint8_t {
    nowhere,
    argument,
    behind_argument,  // the argument points to it, once the call has returned
    result,
    second_result,    // the second of a pair
    returned_object,  // the first word of a struct that is too large for registers
    whole_chunk,      // for a size: each block is an allocation of its own
  };

  source from = source::nowhere;
  // Counted in registers, of which there are six. `this` takes one, and before it so does the
  // address of a returned object.
  std::size_t index = 0;
};

enum class pool_action : std::uint8_t {
  none,
  allocates,
  frees,
  grows,     // allocates, and resizes `old_pointer` if that is what it returns
  shrinks,   // keeps `pointer`
  names,     // what is allocated inside it gets the std::string `name`
  reserves,  // what is allocated inside it is freed at once, only to make the pool take a chunk
  forwards,  // an overload that only calls another, and so needs no hook
};

struct pool_function {
  pool_action does = pool_action::none;
  // Two globs that make up its mangled symbol. A symbol with this name and other parameters is of a
  // release that we don't know.
  std::string_view symbol;
  std::string_view parameters;
  call_value pointer;
  call_value bytes;
  call_value old_pointer;
  call_value name;
  call_value pool{call_value::source::argument, 0};  // tells a class's objects apart
  // GCC makes an ".isra" copy of a function whose result is ignored, and may drop the arguments
  // that it does not use. This one uses them all, and we don't need its result.
  bool survives_isra = false;
};

// A host function that the library queues on a stream, to free blocks once the GPU has got there.
// How many blocks wait for that is a matter of timing, so they count as freed when it is queued.
struct late_free {
  enum class argument : std::uint8_t {
    pointer_to_block,  // it points to the block's address
    vector_of_pairs,   // it points to a std::vector of pairs of pointers, each a block's first
  };

  std::string_view symbol;
  argument takes = argument::pointer_to_block;
};

struct pool_class {
  std::string_view library;  // a name in `known_pools`
  std::string_view members;  // a glob of its functions, as stacks show them
  std::string_view mark;     // a text that a file with this class has, even when it is stripped
  std::array<pool_function, 5> functions;
  // A block counts as the library counts it: at least this large, and a multiple of `rounding`.
  std::int64_t least_bytes = 0;
  std::int64_t rounding = 1;
  std::string_view rounding_symbol;  // a size_t that replaces it, where releases differ
  bool constructor_takes_chunk = false;
  std::array<late_free, 2> late_frees;
  // Its symbol, if the functions are only ever called through it. GCC may guess that such a call is
  // for this class, and inline it behind a test of the vtable, which we then make fail.
  std::string_view vtable;
  // If its function that `reserves` is not found, a block of this size may be the reservation.
  std::int64_t least_reservation = limits::bytes;
};

inline constexpr auto pool_classes = [] {
  using enum pool_action;
  using source = call_value::source;
  constexpr auto argument = [](std::size_t index) { return call_value{source::argument, index}; };
  constexpr call_value result{source::result};
  // All of Umpire's pools have these two.
  constexpr auto allocate = [=](std::string_view symbol) {
    return pool_function{allocates, symbol, "m", result, argument(1)};
  };
  constexpr auto deallocate = [=](std::string_view symbol) {
    return pool_function{frees, symbol, "Pvm", argument(1)};
  };

  return std::to_array<pool_class>({
      {.library = "AMReX",
       .members = "amrex::CArena::*",
       .mark = "N5amrex6CArenaE",
       .functions = {{{allocates, "_ZN5amrex6CArena5allocE", "m", result, argument(1)},
                      {frees, "_ZN5amrex6CArena4freeE", "Pv", argument(1)},
                      {.does = grows,
                       .symbol = "_ZN5amrex6CArena14alloc_in_placeE",
                       .parameters = "Pvmm",
                       .pointer = result,
                       .bytes = {source::second_result},
                       .old_pointer = argument(1)},
                      {shrinks, "_ZN5amrex6CArena15shrink_in_placeE", "Pvm", argument(1),
                       argument(2)},
                      // By default it reserves three quarters of the card.
                      {.does = reserves,
                       .symbol = "_ZN5amrex5Arena10InitializeE",
                       .parameters = "?",
                       .pool = {}}}},
       .least_bytes = 1,
       .rounding = 16,
       .rounding_symbol = "_ZN5amrex5Arena10align_sizeE",
       .late_frees = {{{"amrex_elixir_delete", late_free::argument::vector_of_pairs},
                       {"amrex_asyncarray_delete", late_free::argument::pointer_to_block}}},
       .least_reservation = gib},

      {.library = "Umpire",
       .members = "umpire::strategy::QuickPool::*",
       .mark = "N6umpire8strategy9QuickPoolE",
       .functions = {{allocate("_ZN6umpire8strategy9QuickPool8allocateE"),
                      deallocate("_ZN6umpire8strategy9QuickPool10deallocateE"),
                      {reserves, "_ZN6umpire8strategy9QuickPool*coalesceE", "?"},
                      // It serves the other classes too.
                      {.does = names,
                       .symbol = "_ZN6umpire8strategy18AllocationStrategy14allocate_namedERKNSt7__"
                                 "cxx1112basic_stringIc*Em",
                       .name = argument(1)}}},
       .least_bytes = 1},
      {.library = "Umpire",
       .members = "umpire::strategy::DynamicPoolList::*",
       .mark = "N6umpire8strategy15DynamicPoolListE",
       .functions = {{allocate("_ZN6umpire8strategy15DynamicPoolList8allocateE"),
                      deallocate("_ZN6umpire8strategy15DynamicPoolList10deallocateE"),
                      {reserves, "_ZN6umpire8strategy15DynamicPoolList8coalesceE", "v"}}},
       .least_bytes = 1},
      {.library = "Umpire",
       .members = "umpire::strategy::FixedPool::*",
       .mark = "N6umpire8strategy9FixedPoolE",
       .functions = {{allocate("_ZN6umpire8strategy9FixedPool8allocateE"),
                      deallocate("_ZN6umpire8strategy9FixedPool10deallocateE")}},
       .least_bytes = 1,
       .constructor_takes_chunk = true},

      // Up to release 26.04, where it is a template. The fixed-size pool has the same base.
      {.library = "RMM",
       .members = "rmm::mr::*_memory_resource::*",
       .mark = "20pool_memory_resourceI",
       .functions =
           {{{allocates, "_ZN3rmm2mr6detail30stream_ordered_memory_resourceI*E11do_allocateE",
              "m*cuda_stream_viewE", result, argument(1)},
             {frees, "_ZN3rmm2mr6detail30stream_ordered_memory_resourceI*E13do_deallocateE",
              "Pvm*cuda_stream_viewE", argument(1), argument(2)},
             // It is inlined into the thunks of a `resource_ref`, which are hooked in its place.
             {allocates,
              "_ZN4cuda*_Resource_vtable_builder*_Alloc*IN3rmm2mr20pool_memory_resourceI",
              "*EPvS*_mm*", result, argument(1)},
             {frees, "_ZN4cuda*_Resource_vtable_builder*_Dealloc*IN3rmm2mr20pool_memory_resourceI",
              "*EvPvS*_mm*", argument(1), argument(2)}}},
       .rounding = 256,
       .constructor_takes_chunk = true},
      // From 26.06. Its `allocate` is inline, and calls these in librmm.
      {.library = "RMM",
       .members = "rmm::mr::detail::pool_memory_resource_impl::*",
       .mark = "25pool_memory_resource_impl",
       .functions = {{{.does = allocates,
                       .symbol =
                           "_ZN3rmm2mr6detail25pool_memory_resource_impl19allocate_from_blockE",
                       .parameters = "RKNS1_5blockEm",
                       .pointer = {source::returned_object},
                       .bytes = argument(3),
                       .pool = argument(1)},
                      {.does = frees,
                       .symbol = "_ZN3rmm2mr6detail25pool_memory_resource_impl10free_blockE",
                       .parameters = "Pvm",
                       .pointer = argument(2),
                       .pool = argument(1)}}},
       .constructor_takes_chunk = true},
      {.library = "RMM",
       .members = "rmm::mr::detail::fixed_size_memory_resource_impl::*",
       .mark = "31fixed_size_memory_resource_impl",
       .functions = {{{allocates,
                       "_ZN3rmm2mr6detail31fixed_size_memory_resource_impl19allocate_from_blockE",
                       "RKNS1_10block_baseEm", result, argument(2)},
                      {frees, "_ZN3rmm2mr6detail31fixed_size_memory_resource_impl10free_blockE",
                       "Pvm", argument(1)}}},
       .constructor_takes_chunk = true},
      {.library = "RMM",
       .members = "rmm::mr::detail::arena_memory_resource_impl::*",
       .mark = "26arena_memory_resource_impl",
       .functions = {{{allocates, "_ZN3rmm2mr6detail26arena_memory_resource_impl8allocateE",
                       "N4cuda*10stream_refEmm", result, argument(2)},
                      {frees, "_ZN3rmm2mr6detail26arena_memory_resource_impl10deallocateE",
                       "N4cuda*10stream_refEPvmm", argument(2), argument(3)}}},
       .rounding = 256,
       .constructor_takes_chunk = true},

      {.library = "ggml",
       .members = "ggml_cuda_pool_vmm::*",
       .mark = "18ggml_cuda_pool_vmm",
       .functions = {{{allocates, "_ZN18ggml_cuda_pool_vmm5allocE", "mPm", result, argument(1)},
                      // A block of no bytes has the address of the next one.
                      {frees, "_ZN18ggml_cuda_pool_vmm4freeE", "Pvm", argument(1), argument(2)}}},
       .rounding = 128,
       .vtable = "_ZTV18ggml_cuda_pool_vmm"},
      {.library = "ggml",
       .members = "ggml_cuda_pool_leg::*",
       .mark = "18ggml_cuda_pool_leg",
       .functions = {{{allocates, "_ZN18ggml_cuda_pool_leg5allocE", "mPm", result, argument(1)},
                      {frees, "_ZN18ggml_cuda_pool_leg4freeE", "Pvm", argument(1)}}},
       .least_bytes = 1,
       .vtable = "_ZTV18ggml_cuda_pool_leg"},

      // Its namespace has its release and the GPUs that it was built for.
      {.library = "CUB",
       .members = "cub::*CachingDeviceAllocator::*",
       .mark = "22CachingDeviceAllocatorE",
       .functions = {{{.does = allocates,
                       .symbol = "_ZN3cub*22CachingDeviceAllocator14DeviceAllocateE",
                       .parameters = "iPPvmP11CUstream_st",
                       .pointer = {source::behind_argument, 2},
                       .bytes = {source::whole_chunk},
                       .survives_isra = true},
                      {.does = frees,
                       .symbol = "_ZN3cub*22CachingDeviceAllocator10DeviceFreeE",
                       .parameters = "iPv",
                       .pointer = argument(2),
                       .survives_isra = true},
                      {forwards, "_ZN3cub*22CachingDeviceAllocator14DeviceAllocateE",
                       "PPvmP11CUstream_st"},
                      {forwards, "_ZN3cub*22CachingDeviceAllocator10DeviceFreeE", "Pv"}}}},
  });
}();

struct pool_symbol {
  std::size_t of_class = 0;                 // a row of `pool_classes`
  const pool_function* function = nullptr;  // null if its parameters are not the known ones
  std::string_view suffix;                  // of a compiler's copy, such as ".isra.0"
};

// None if the symbol is not that of a pool's function.
std::optional<pool_symbol> look_up_pool_symbol(std::string_view symbol);

}  // namespace vramledger
