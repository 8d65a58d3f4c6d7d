// A user's benchmark with known sizes. COUNTERS_EXTRA adds that many bytes to its scratch block.

#include <cuda_runtime_api.h>

#include "vramledger/benchmark.hpp"

namespace {

void* take(std::size_t bytes) {
  void* block = nullptr;
  static_cast<void>(cudaMalloc(&block, bytes));
  return block;
}

void use_scratch() {
  const char* extra = std::getenv("COUNTERS_EXTRA");
  static_cast<void>(cudaFree(take((3 << 20) + (extra != nullptr ? std::atoi(extra) : 0))));
}

void steady(benchmark::State& state) {
  vramledger::benchmark_counters counters(state);
  for ([[maybe_unused]] auto pass : state) {
    use_scratch();
    counters.iteration();
  }
}

void leaking(benchmark::State& state) {
  vramledger::benchmark_counters counters(state);
  for ([[maybe_unused]] auto pass : state) {
    use_scratch();
    take(1000);
    counters.iteration();
  }
}

void gated(benchmark::State& state) {
  for ([[maybe_unused]] auto pass : state) use_scratch();
  vramledger::gate_benchmark(state, "gated", use_scratch);
}

BENCHMARK(steady)->Iterations(300)->Repetitions(3);
BENCHMARK(leaking)->Iterations(200);
BENCHMARK(steady)->Name("brief")->Iterations(2);
BENCHMARK(steady)->Name("threaded")->Iterations(50)->Threads(4);
BENCHMARK(gated)->Iterations(5);

}  // namespace

int main(int count, char** words) {
  benchmark::Initialize(&count, words);
  benchmark::RunSpecifiedBenchmarks();
  return vramledger::benchmark_exit_code;
}
