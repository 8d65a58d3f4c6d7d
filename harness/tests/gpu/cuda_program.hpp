#pragma once

// What the small CUDA programs of the tests and benchmarks share. They know nothing of vramledger.

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#define CHECK(call) program::require(static_cast<int>(call), #call)

namespace program {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;
inline constexpr int steps = 40;

inline void require(int status, const char* call) {
  if (status == 0) return;
  std::fprintf(stderr, "%s failed with %d\n", call, status);
  std::exit(1);
}

class range {
 public:
  explicit range(const char* name) { nvtxRangePushA(name); }
  range(const range&) = delete;
  range& operator=(const range&) = delete;
  ~range() { nvtxRangePop(); }
};

inline std::string mode_of(int count, char** words) {
  return count > 1 ? words[1] : "twin";
}

template <class Step>
void run_steps(Step one_step) {
  CHECK(cudaFree(nullptr));
  for (int step = 0; step < steps; ++step) {
    const range timestep("step");
    one_step(step);
  }
}

}  // namespace program
