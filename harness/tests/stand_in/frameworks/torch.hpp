#pragma once

// As much of PyTorch's three libraries as the watcher meets.

#include <cstddef>
#include <cstdint>

#pragma GCC visibility push(default)

// NOLINTBEGIN(readability-identifier-naming): these are PyTorch's names.
namespace c10 {

struct Device {
  std::int8_t type = 1;
  std::int8_t index = 0;
};

void reportMemoryUsageToProfiler(void* address, std::int64_t change, std::size_t live,
                                 std::size_t held, Device device);
void reportMemoryUsageToProfiler(void* address, std::int64_t change, Device device);
void reportOutOfMemoryToProfiler(std::int64_t bytes, std::size_t live, std::size_t held,
                                 Device device);

}  // namespace c10

namespace at::cuda {
void getCurrentCUDABlasHandle();
}

namespace at::native {
void _cudnn_init_dropout_state();  // NOLINT(bugprone-reserved-identifier)
}
// NOLINTEND(readability-identifier-naming)

extern "C" {

// The sum of what has reached libc10.
std::int64_t torch_reported();

// Null if it is out of memory.
void* torch_alloc(std::int64_t bytes);
void torch_free(void* block);
std::int64_t torch_peak();

void torch_launch(const char* kernel);
void torch_use_blas();
void torch_use_rnn();
// On the backward pass's thread.
void* torch_alloc_in_backward(std::int64_t bytes);
// One more block for the cache.
void torch_pin(std::int64_t bytes);
// The driver takes it for itself, so only `measured` shows it.
void torch_hold_unseen(std::int64_t bytes);
}

#pragma GCC visibility pop
