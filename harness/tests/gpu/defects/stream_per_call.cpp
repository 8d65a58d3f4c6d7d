// Each call makes a stream. The twin reuses one.

#include "gpu/cuda_program.hpp"

int main(int count, char** words) {
  const bool reuses = program::mode_of(count, words) == "twin";
  cudaStream_t stream = nullptr;
  program::run_steps([&](int step) {
    const program::range range("launch");
    if (step == 0 || !reuses) CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamSynchronize(stream));
  });
  CHECK(cudaStreamDestroy(stream));
}
