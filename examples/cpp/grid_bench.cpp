#include <vramledger/benchmark.hpp>

#include "grid.hpp"

static void smooth(benchmark::State& state) {
  if (vramledger::devices().empty()) return state.SkipWithError("there is no GPU");
  grid field(1 << 20);
  vramledger::benchmark_counters counters(state);
  for ([[maybe_unused]] auto pass : state) {
    field.smooth();
    counters.iteration();
  }
}

BENCHMARK(smooth)->Iterations(100);
