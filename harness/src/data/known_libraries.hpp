#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// All that we know of other people's libraries.

namespace vramledger {

enum class library_kind : std::uint8_t {
  unknown,  // so it is taken for the user's own
  tool,     // lies between every call and us, and is left off stacks
  system,   // is on the stack, but never the place to look
  runtime,  // allocates the user's own arrays for them
  caching,  // allocates for itself, and may keep what it took at its first use
};

struct known_library {
  std::string_view prefix;  // of the file's name
  library_kind kind = library_kind::unknown;
  std::string_view pool_keeper;  // what users call it, if it keeps a pool of its own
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
      {"libpython", system},
      {"python", system},
      {"_ctypes", system},
      {"libffi", system},
      {"libvramledger", system},
      {"libgtest", system},

      {"libgomp", runtime},
      {"libomp", runtime},
      {"libaccdevice", runtime, "the NVHPC runtime"},
      {"libacc", runtime},
      {"libnvomp", runtime, "the NVHPC runtime"},
      {"libnvf", runtime},
      {"libcudafor", runtime},
      {"libcudadevice", runtime},
      {"libtorch", runtime},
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
      {"libc10_cuda", caching, "PyTorch"},
      {"libc10", caching},
      {"libmpi", caching},
  });
}();

constexpr known_library look_up_library(std::string_view file_name) {
  for (const known_library& library : known_libraries) {
    if (file_name.starts_with(library.prefix)) return library;
  }
  return {};
}

}  // namespace vramledger
