#pragma once

// Device memory as Google Benchmark counters. We use counters and not its MemoryManager, whose
// results dangle across repetitions before version 1.9.2.

#include <benchmark/benchmark.h>

#include <atomic>
#include <cstdio>

#include "vramledger.hpp"

namespace vramledger {
inline namespace v1 {

// Construct this before the loop, and call `iteration` at the end of each pass. With several
// threads, the object of thread 0 measures them all. The peak is then that of all threads
// together, and the other counters are for one thread's iteration.
// With no GPU it sets no counter, since an unknown figure is not 0.
class benchmark_counters {
 public:
  explicit benchmark_counters(::benchmark::State& state) : state_(state) {}
  benchmark_counters(const benchmark_counters&) = delete;
  benchmark_counters& operator=(const benchmark_counters&) = delete;

  void iteration() {
    if (scope_) vramledger_scope_end_step(scope_.get());
  }

  ~benchmark_counters() {
    vramledger_figures figures{};
    if (!scope_ || vramledger_scope_figures(scope_.get(), &figures) != VRAMLEDGER_OK) return;
    // The scope sees all threads, and each of them runs as many iterations as this one.
    const auto threads = static_cast<double>(state_.threads());
    state_.counters["gpu_peak"] = bytes(static_cast<double>(figures.peak));
    state_.counters["gpu_allocations"] = static_cast<double>(figures.allocations) /
                                         static_cast<double>(state_.iterations()) / threads;
    // Too few iterations give NaN. The CSV reporter aborts on a counter that its first run lacked.
    state_.counters["gpu_growth"] = bytes(figures.growth / threads);
  }

 private:
  static ::benchmark::Counter bytes(double value) {
    return {value, ::benchmark::Counter::kDefaults, ::benchmark::Counter::kIs1024};
  }

  ::benchmark::State& state_;
  memory_scope scope_ = state_.thread_index() == 0 ? open_scope(/*find_lines=*/false)
                                                   : memory_scope(nullptr, nullptr);
};

// An exit code for main: 1 if a gate failed, or else 3 if one could not judge, or else 0.
inline std::atomic<int> benchmark_exit_code{0};

// Runs `pass` 40 times, untimed, and judges that against the baseline `name`. The number of timed
// iterations differs between runs, and so cannot have a baseline. VRAMLEDGER_BASELINES names the
// folder, and VRAMLEDGER_UPDATE=1 stores the baseline.
template <class Pass>
void gate_benchmark(::benchmark::State& state, const std::string& name, Pass pass) {
  const memory_scope scope = open_scope();
  for (int step = 0; step < 40 && *vramledger_scope_message(scope.get()) == 0; ++step) {
    pass();
    vramledger_scope_end_step(scope.get());
  }
  const vramledger_status status =
      vramledger_scope_gate(scope.get(), name.c_str(), detail::baselines_folder(),
                            detail::is_set("VRAMLEDGER_UPDATE") ? 1 : 0);
  if (status == VRAMLEDGER_OK) return;
  std::fprintf(stderr, "%s\n", vramledger_scope_message(scope.get()));
  state.SkipWithError(status == VRAMLEDGER_EXCEEDED ? "GPU memory check failed"
                                                    : "GPU memory could not be judged");
  if (benchmark_exit_code != 1) benchmark_exit_code = status == VRAMLEDGER_EXCEEDED ? 1 : 3;
}

}  // namespace v1
}  // namespace vramledger
