#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

#include "common/base/limits.hpp"
#include "common/base/posix.hpp"
#include "common/known/openacc.hpp"

// All that we know of other people's pools: the allocators that take large chunks from the driver
// and hand out parts of them. Other code asks a column of `known_pools`, and never a pool's name.

namespace vramledger {

// These read the calling process's environment. A program may set the variables itself, so ask only
// once the framework has started CUDA.

inline bool is_xla_allocator(std::string_view name) {
  const auto lower = [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); };
  return std::ranges::equal(environment("XLA_PYTHON_CLIENT_ALLOCATOR"), name, {}, lower);
}

// XLA's other allocators keep no figures, or are the driver's stream-ordered pool.
inline bool has_xla_its_usual_pool() {
  return is_xla_allocator("") || is_xla_allocator("default") || is_xla_allocator("bfc");
}

inline bool is_xla_pool_off() {
  return is_xla_allocator("platform") || is_xla_allocator("address");
}

// Releases of PyTorch agree only on what the value 1 means.
inline bool is_pytorch_pool_off() {
  return environment("PYTORCH_NO_CUDA_MEMORY_CACHING") == "1";
}

// A function that takes a library's workspace from the pool, and keeps it.
struct workspace_function {
  std::string_view module;  // a glob of its path
  std::string_view symbol;  // a glob
  std::size_t depth = 12;   // it is at most this many frames from the allocator
};

// The code that takes a pool's blocks as scratch for a library, and not for a tensor. All are
// globs.
struct scratch_callers {
  std::string_view module;     // which calls the next one directly
  std::string_view of_module;  // the allocator's
  std::string_view except;     // a symbol
};

// An environment variable that is set unless the user has set it under either name.
struct pool_variable {
  std::array<const char*, 2> names{};
  const char* value = nullptr;
};

struct known_pool {
  std::string_view name;

  // A chunk is this pool's if its stack has one of these files, or functions. All are globs.
  std::array<std::string_view, 3> modules;
  std::array<std::string_view, 3> functions;
  // Globs of the files that ask the driver for the pool's memory, and for nothing else. A chunk is
  // also this pool's if the call comes straight from one of them.
  std::array<std::string_view, 4> own_modules;
  // The pool that the managed memory of those files belongs to, if it is another.
  std::string_view managed_pool;

  // What the user can set to let more be seen while the pool is blind.
  std::string_view setting;
  // What the user can do so that it holds less idle memory, and less that it cannot give back when
  // the card is full.
  std::string_view idle_remedy;
  std::string_view fragmentation_remedy;
  // It is seen only through the hooks that Python loads.
  bool needs_hooks = false;
  // It is seen only through the events that its runtime sends to a tool.
  bool needs_events = false;
  // We see samples of its level, and neither its blocks nor their order.
  bool is_sampled = false;

  // If so, the framework takes each block from the driver, and gives it straight back.
  bool (*is_switched_off)() = [] { return false; };
  // How the names of libraries begin that have a pool of this name, which ignores that switch.
  std::string_view never_off_in;

  std::array<workspace_function, 3> workspaces;
  scratch_callers scratch;
  // The framework's tuning picks the kernels, and with them a compiled function's scratch memory.
  bool tunes_scratch = false;
  // Its library keeps any number of graphs, streams and events for reuse.
  bool caches_objects = false;

  // What `record` runs the program with, so that each block has the size that was asked for.
  pool_variable exact_sizes;
  // The share by which it holds more than its live blocks, if `record` cannot find that by replay.
  double fixed_allowance = 0;
};

inline constexpr auto known_pools = std::to_array<known_pool>({
    {.name = "AMReX",
     .functions = {"amrex::CArena::*"},
     .setting = "amrex.the_arena_init_size=0",
     .idle_remedy = "Try amrex.the_arena_init_size=0"},
    {.name = "Umpire", .functions = {"umpire::strategy::*Pool*", "umpire::strategy::Monotonic*"}},
    {.name = "RMM",
     .functions = {"rmm::*pool_memory_resource*", "rmm::*arena_memory_resource*",
                   "rmm::*fixed_size_memory_resource*"}},
    {.name = "ggml", .functions = {"ggml_cuda_pool_*"}},
    {.name = "CUB", .functions = {"cub::*CachingDeviceAllocator::*"}},
    {.name = "XLA",
     .modules = {"*/xla_cuda_plugin*", "*/xla_extension*", "*/libtensorflow*"},
     .functions = {"*::BFCAllocator::*"},
     .own_modules = {"*/xla_cuda_plugin*"},
     .idle_remedy = "Try XLA_PYTHON_CLIENT_PREALLOCATE=false",
     .needs_hooks = true,
     .is_sampled = true,
     .is_switched_off = is_xla_pool_off,
     .never_off_in = "libtensorflow",
     .tunes_scratch = true,
     // It keeps a graph for each set of addresses that it meets, and borrows streams.
     .caches_objects = true,
     // It takes three quarters of the card at once, and at some sizes it picks kernels with half as
     // much scratch again.
     .fixed_allowance = 1},
    {.name = "CuPy", .modules = {"*/cupy/cuda/memory.*"}, .needs_hooks = true},
    {.name = "PyTorch",
     .modules = {"*/libc10_cuda*"},
     .functions = {"c10::cuda::CUDACachingAllocator::*"},
     .own_modules = {"*/libc10_cuda*"},
     .setting = "PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync",
     .idle_remedy = "It gives back its unused segments when the card is full",
     .fragmentation_remedy = "Try PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True",
     .is_switched_off = is_pytorch_pool_off,
     .workspaces = {{
         // There is one for each thread and stream that uses cuBLAS.
         {.module = "*/libtorch_cuda*", .symbol = "_ZN2at4cuda*CUDABlas*"},
         // The random states of an RNN's dropout, and of graphs. Both are tensors.
         {.module = "*/libtorch_cuda*", .symbol = "*_cudnn_init_dropout_state*", .depth = 32},
         {.module = "*/libtorch_cuda*",
          .symbol = "*CUDAGeneratorState*register_graph*",
          .depth = 32},
     }},
     // A tensor's memory is asked for by libtorch_cpu, unless the tensor is resized.
     .scratch = {.module = "*/libtorch_cuda*", .of_module = "*/libc10*", .except = "*resize*"},
     // By default its rounding drowns what was asked for at small sizes. With this it splits each
     // block.
     .exact_sizes = {.names = {"PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF"},
                     .value = "expandable_segments:True"}},
    // NVHPC's. These files are also on the stack of all that a parallel region calls.
    {.name = openacc_pool,
     .own_modules = {"*/libaccdevice.*", "*/libacchost.*", "*/libacccuda*", "*/libnvomp.*"},
     .managed_pool = openacc_managed_pool,
     .setting = "NVCOMPILER_ACC_MEM_MANAGE=0",
     .needs_events = true,
     .is_switched_off = is_openacc_pool_off},
    {.name = openacc_managed_pool,
     .setting = "NVCOMPILER_ACC_POOL_ALLOC=0",
     .is_switched_off = is_openacc_managed_pool_off},
});

// Past the last row if the pool is not a known one.
constexpr std::size_t row_of_pool(std::string_view name) {
  return std::ranges::find(known_pools, name, &known_pool::name) - known_pools.begin();
}

// A row with no name and the default columns if the pool is not a known one.
inline const known_pool& look_up_pool(std::string_view name) {
  static constexpr known_pool unknown;
  const std::size_t row = row_of_pool(name);
  return row < known_pools.size() ? known_pools.at(row) : unknown;
}

// Smaller blocks are not worth the search for a workspace function.
inline constexpr std::int64_t smallest_workspace = 128 * kib;

// A pool hands out a free block of more than this size whole, if it is at most this much too large.
inline constexpr double pool_rounding = mib;

}  // namespace vramledger
