// Each call instantiates a graph. The twin reuses one.

#include "gpu/cuda_program.hpp"

int main(int count, char** words) {
  const bool reuses = program::mode_of(count, words) == "twin";
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddEmptyNode(&node, graph, nullptr, 0));
  program::run_steps([&](int step) {
    const program::range range("launch");
    if (step == 0 || !reuses) CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphLaunch(executable, nullptr));
    CHECK(cudaDeviceSynchronize());
  });
  CHECK(cudaGraphExecDestroy(executable));
  CHECK(cudaGraphDestroy(graph));
}
