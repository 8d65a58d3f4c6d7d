// The new buffer is allocated before the old one is freed. The twin frees first.

#include <utility>

#include "gpu/cuda_program.hpp"

int main(int count, char** words) {
  const bool frees_first = program::mode_of(count, words) == "twin";
  void* view = nullptr;
  program::run_steps([&](int) {
    const program::range range("resize");
    void* old = view;
    if (frees_first) CHECK(cudaFree(std::exchange(old, nullptr)));
    CHECK(cudaMalloc(&view, 128 * program::mib));
    CHECK(cudaFree(old));
  });
  CHECK(cudaFree(view));
}
