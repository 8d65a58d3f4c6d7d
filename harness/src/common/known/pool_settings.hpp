#pragma once

#include <algorithm>
#include <cctype>
#include <string_view>

#include "common/base/posix.hpp"

// What the calling process's environment says of its frameworks' pools. A program may set these
// variables itself, so ask only once the framework has started CUDA.

namespace vramledger {

inline bool is_xla_allocator(std::string_view name) {
  const auto lower = [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); };
  return std::ranges::equal(environment("XLA_PYTHON_CLIENT_ALLOCATOR"), name, {}, lower);
}

// XLA's other allocators keep no figures, or are the driver's own pool.
inline bool has_xla_its_usual_pool() {
  return is_xla_allocator("") || is_xla_allocator("default") || is_xla_allocator("bfc");
}

// The framework then takes each block from the driver, and gives it straight back. Releases of
// PyTorch agree only on what the value 1 means.
inline bool is_switched_off(std::string_view pool) {
  if (pool == "PyTorch") return environment("PYTORCH_NO_CUDA_MEMORY_CACHING") == "1";
  return pool == "XLA" && (is_xla_allocator("platform") || is_xla_allocator("address"));
}

}  // namespace vramledger
