// Pinned memory goes to the wrong free call, whose failure is ignored. The twin frees it properly.

#include "gpu/cuda_program.hpp"

int main(int count, char** words) {
  const bool is_twin = program::mode_of(count, words) == "twin";
  program::run_steps([&](int) {
    const program::range range("output");
    void* staging = nullptr;
    CHECK(cudaMallocHost(&staging, program::mib));
    if (is_twin) {
      CHECK(cudaFreeHost(staging));
    } else if (cudaFree(staging) != cudaSuccess) {
      static_cast<void>(cudaGetLastError());
    }
  });
}
