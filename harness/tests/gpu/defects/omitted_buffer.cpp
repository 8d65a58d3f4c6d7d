// Against an estimate of 80 MiB, a buffer is left out. For the twin the estimate is too high.

#include "gpu/cuda_program.hpp"

int main(int count, char** words) {
  void* weights = nullptr;
  void* projector = nullptr;
  CHECK(cudaMalloc(&weights, 64 * program::mib));
  if (program::mode_of(count, words) != "twin") {
    const program::range range("projector");
    CHECK(cudaMalloc(&projector, 32 * program::mib));
  }
  program::run_steps([&](int step) { CHECK(cudaMemset(weights, step, 64 * program::mib)); });
  CHECK(cudaFree(projector));
  CHECK(cudaFree(weights));
}
