// Two tiny arrays are never released. That fails against "clean", and passes against itself.

#include "gpu/cuda_program.hpp"

int main(int count, char** words) {
  void* begin = nullptr;
  void* end = nullptr;
  CHECK(cudaFree(nullptr));
  {
    const program::range range("boundary");
    CHECK(cudaMalloc(&begin, 24));
    CHECK(cudaMalloc(&end, 24));
  }
  program::run_steps([&](int) { CHECK(cudaMemcpy(end, begin, 24, cudaMemcpyDeviceToDevice)); });
  if (program::mode_of(count, words) != "clean") return 0;
  CHECK(cudaFree(end));
  CHECK(cudaFree(begin));
}
