// A cache is keyed by shape, and freed at exit. The twin's cache is bounded.

#include <map>

#include "gpu/cuda_program.hpp"

int main(int count, char** words) {
  const std::size_t capacity = program::mode_of(count, words) == "twin" ? 8 : SIZE_MAX;
  std::map<int, void*> plans;
  program::run_steps([&](int shape) {
    const program::range range("plan");
    if (plans.size() == capacity) CHECK(cudaFree(plans.extract(plans.begin()).mapped()));
    CHECK(cudaMalloc(&plans[shape], 64 * program::kib));
  });
  for (const auto& plan : plans) CHECK(cudaFree(plan.second));
}
