#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "base/limits.hpp"
#include "base/names.hpp"

// All that we know of other people's libraries.

namespace vramledger {

enum class library_kind : std::uint8_t {
  unknown,  // so it is taken for the user's own
  tool,     // lies between every call and us, and is left off stacks
  system,   // is on the stack, but never the place to look
  python,   // the same, and the interpreter's own frames stand for it
  runtime,  // allocates the user's own arrays for them
  caching,  // allocates for itself, and may keep what it took at its first use
};

struct known_library {
  std::string_view prefix;  // of the file's name
  library_kind kind = library_kind::unknown;
  // What users call it, if it is a compiler's runtime that may keep freed arrays for later.
  std::string_view pooling_runtime;
  // If it is a plugin, how the name begins of the only library that calls it, through pointers.
  std::string_view plugin_of;
};

inline constexpr const char* watcher_file_name = "libvramledger_watch.so";

// The first row that matches counts.
inline constexpr auto known_libraries = [] {
  using enum library_kind;
  return std::to_array<known_library>({
      {"libcuda.so", tool},
      {"libcupti.so", tool},
      {watcher_file_name, tool},

      {"libcudart", system},
      {"libc.so", system},
      {"libstdc++", system},
      {"libgfortran", system},
      {"libpthread", system},
      {"ld-linux", system},
      {"libpython", python},
      {"python", python},
      {"_ctypes", system},
      {"libffi", system},
      {"libvramledger", system},
      {"libgtest", system},

      {.prefix = "libgomp-plugin", .kind = runtime, .plugin_of = "libgomp"},
      {"libgomp", runtime},
      {"libomp", runtime},
      {"libaccdevice", runtime, "the NVHPC runtime"},
      {"libacc", runtime},
      {"libnvomp", runtime, "the NVHPC runtime"},
      {"libnvf", runtime},
      {"libcudafor", runtime},
      {"libcudadevice", runtime},
      {"libtorch", runtime},
      {"libc10", runtime},
      {"libamrex", runtime},
      {"libumpire", runtime},
      {"librmm", runtime},
      {"libkokkos", runtime},
      {"libucp", runtime},
      {"libuct", runtime},

      {"libcublas", caching},
      {"libcufft", caching},
      {"libcusolver", caching},
      {"libcusparse", caching},
      {"libcurand", caching},
      {"libcudnn", caching},
      {"libcutensor", caching},
      {"libnccl", caching},
      {"libnvshmem", caching},
      {"libmpi", caching},
  });
}();

constexpr known_library look_up_library(std::string_view file_name) {
  for (const known_library& library : known_libraries) {
    if (file_name.starts_with(library.prefix)) return library;
  }
  return {};
}

// Functions that are never the user's, though a static library or a template puts them in the
// user's own file.
inline constexpr auto foreign_function_prefixes = spellings(
    "__cuda", "libcudart_", "cudart::", "__device_stub", "__wrapper__device_stub",
    "thrust::", "cub::", "cuda::", "std::", "__gnu_cxx::", "testing::", "vramledger::", "_start",
    "amrex::", "umpire::", "rmm::", "Kokkos::", "RAJA::", "c10::", "at::");

constexpr bool begins_with_any(std::string_view text, const auto& prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return text.starts_with(prefix); });
}

constexpr bool is_foreign_function(std::string_view name) {
  return begins_with_any(name, foreign_function_prefixes);
}

// Globs of the headers of the system, the toolkits and those same frameworks, whose local functions
// have no namespace in debug information.
inline constexpr auto system_headers = spellings(
    "/usr/include/*", "/usr/local/include/*", "/usr/lib/*", "/usr/local/cuda*/include/*",
    "*/include/c++/*", "*/targets/*-linux/include/*", "*/include/cccl/*", "*/include/thrust/*",
    "*/include/cub/*", "*/include/crt/*", "*/cuda_runtime*.h", "*/hpc_sdk/*",
    "*-packages/*/include/*", "*.cudafe1.stub.c", "*/Kokkos_*.?pp", "*/desul/*", "*/AMReX_*",
    "*/include/RAJA/*", "*/include/rmm/*", "*/include/umpire/*");

// An allocator that takes large blocks and hands out parts of them. It is known by a file or a
// function on a block's stack.
struct known_pool {
  std::string_view name;
  std::array<std::string_view, 3> modules;  // globs of paths
  std::string_view functions;               // a glob
  std::string_view setting;                 // that lets more be seen, if there is one
  // A glob of the file that asks the driver for the pool's memory, and for nothing else.
  std::string_view own_module;
};

inline constexpr auto known_pools = std::to_array<known_pool>({
    {"AMReX", {}, "amrex::*Arena::*", "amrex.the_arena_init_size=0"},
    {"Umpire", {"*/libumpire*"}, "umpire::strategy::*"},
    {"RMM", {"*/librmm*"}, "rmm::*pool_memory_resource*"},
    {.name = "XLA",
     .modules = {"*/xla_cuda_plugin*", "*/xla_extension*", "*/libtensorflow*"},
     .functions = "*::BFCAllocator::*",
     .own_module = "*/xla_cuda_plugin*"},
    {"CuPy", {"*/cupy/cuda/memory.*"}},
    {"PyTorch",
     {"*/libc10_cuda*"},
     "c10::cuda::CUDACachingAllocator::*",
     "PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync",
     "*/libc10_cuda*"},
});

// Frameworks keep pinned blocks until the GPU is done with them, so their number varies with
// timing.
inline constexpr auto modules_with_pinned_caches =
    spellings("*/libtorch_cuda*", "*/cupy/cuda/pinned_memory.*", "*/xla_cuda_plugin*");

// These keep events until some thread of theirs has seen them complete, and then for reuse.
inline constexpr auto modules_with_event_caches =
    spellings("libtorch_cuda*", "libtorch_cpu*", "libc10_cuda*", "pinned_memory.*", "libgomp*",
              "libomp*", "libacc*", "libnvomp*", "libuc?*");

// PyTorch takes a workspace from its own pool for each thread and stream that first uses cuBLAS.
inline constexpr std::string_view workspace_module = "*/libtorch_cuda*";
inline constexpr std::string_view workspace_symbols = "_ZN2at4cuda*CUDABlas*";
inline constexpr std::int64_t smallest_workspace = 128 * kib;

// PyTorch hands out a free block of more than this size whole, if it is at most this much too
// large.
inline constexpr double pool_rounding = mib;

// Globs of the symbols of kernels that a code runs only on some of its steps.
inline constexpr auto chore_kernels = spellings("*neighb*", "*Neighb*", "*rebuild*", "*Rebuild*",
                                                "*regrid*", "*remesh*", "*checkpoint*");

// While such a range is open, the kernels that run are the trials of XLA's tuning.
inline constexpr std::string_view compilation_range_prefix = "XlaCompile";

inline constexpr std::string_view backward_thread_prefix = "pt_autograd";

// The NVTX domains in which libraries mark their own work, and how their ranges' names begin.
inline constexpr auto library_domains =
    spellings("CCCL", "CUB", "Thrust", "NCCL", "TSL", "XLA", "NVSHMEM", "cuBLAS", "cuDNN",
              "cuSOLVER", "cuFFT", "librmm", "libcudf");
inline constexpr auto library_range_prefixes =
    spellings("cub::", "thrust::", "nccl", "Xla", "Thunk", "aten::");

}  // namespace vramledger
