// Clean-up is skipped on one step in ten. In the twin a buffer lives for ten steps.

#include "gpu/cuda_program.hpp"

int main(int count, char** words) {
  const bool is_twin = program::mode_of(count, words) == "twin";
  void* work = nullptr;
  program::run_steps([&](int step) {
    const program::range range("contract");
    if (!is_twin || step % 10 == 0) CHECK(cudaMalloc(&work, 512 * program::kib));
    if (is_twin ? step % 10 == 9 : step % 10 != 3) CHECK(cudaFree(work));
  });
}
