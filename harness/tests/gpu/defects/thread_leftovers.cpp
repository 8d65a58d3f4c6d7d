// Every short-lived thread leaves 10 KB. In the twin another thread frees it.

#include <thread>

#include "gpu/cuda_program.hpp"

int main(int count, char** words) {
  const bool is_twin = program::mode_of(count, words) == "twin";
  program::run_steps([&](int) {
    const program::range range("workers");
    void* state = nullptr;
    std::thread([&] { CHECK(cudaMalloc(&state, 10'000)); }).join();
    if (is_twin) CHECK(cudaFree(state));
  });
}
