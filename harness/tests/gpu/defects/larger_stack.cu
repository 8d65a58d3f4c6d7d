// A kernel's frame grows past 2 KiB. Both it and the twin make a workspace on first use.

#include <array>

#include "gpu/cuda_program.hpp"

template <int Words>
__global__ void track(int* workspace, int seed) {
  volatile int frame[Words];  // NOLINT(modernize-avoid-c-arrays): std::array is for the host
  for (int index = 0; index < Words; ++index) frame[(index + seed) % Words] = index;
  *workspace = frame[seed];
}

int main(int count, char** words) {
  const auto kernel = program::mode_of(count, words) == "twin" ? track<64> : track<548>;
  int* workspace = nullptr;
  program::run_steps([&](int step) {
    if (workspace == nullptr) CHECK(cudaMalloc(&workspace, 64 * program::mib));
    const program::range range("track");
    std::array<void*, 2> arguments{&workspace, &step};
    CHECK(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), 1, 1, arguments.data(), 0,
                           nullptr));
    CHECK(cudaDeviceSynchronize());
  });
  CHECK(cudaFree(workspace));
}
