// Calls every function of the first release, through its headers in fixtures/version-1/include.
// Like those, this file never changes. It exits with the line of the first answer that is wrong.
#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "vramledger/vramledger.hpp"

#define EXPECT(condition) ((condition) ? void() : std::exit(__LINE__))

namespace {

constexpr int state_bytes = 8 << 20;

void* take(int bytes) {
  void* block = nullptr;
  EXPECT(cudaMalloc(&block, bytes) == cudaSuccess);
  return block;
}

void choose_card() {
  EXPECT(vramledger::devices().size() == 1);
  const auto card = vramledger::choose_device();
  EXPECT(card && std::strcmp(card->name, "NVIDIA Stand-in") == 0 && card->multiprocessors == 10);
  EXPECT(cudaSetDevice(card->ordinal) == cudaSuccess);
}

void simulate() {
  EXPECT(vramledger_log_start() == VRAMLEDGER_OK);
  char* state = static_cast<char*>(take(state_bytes));
  vramledger_label(state, "state");
  EXPECT(vramledger_count("state", state_bytes) == VRAMLEDGER_OK);
  EXPECT(vramledger_prefer_gpu(state, 0) == VRAMLEDGER_OK);
  EXPECT(vramledger_log_state() == VRAMLEDGER_OK);
  EXPECT(vramledger_region_register(3, "physics") == VRAMLEDGER_OK);
  EXPECT(vramledger_profiler_start() == VRAMLEDGER_OK);
  for (int step = 0; step < 12; ++step) {
    const vramledger::step timestep;
    const vramledger::region physics(3);
    const vramledger::range inner("inner");
    vramledger_pool_alloc(state + 64, 100);
    vramledger_pool_free(state + 64);
  }
  EXPECT(vramledger_profiler_stop() == VRAMLEDGER_OK);
  EXPECT(vramledger_log_sample("at the end") == VRAMLEDGER_OK);
  EXPECT(vramledger_range_end() == VRAMLEDGER_MISUSE);
  EXPECT(cudaFree(state) == cudaSuccess);
}

void check_a_scope() {
  const vramledger::memory_scope scope = vramledger::open_scope();
  void* kept = take(4096);
  vramledger_scope_end_step(scope.get());
  vramledger_figures figures{};
  EXPECT(vramledger_scope_figures(scope.get(), &figures) == VRAMLEDGER_OK);
  EXPECT(figures.peak == 4096 && figures.left == 4096 && figures.allocations == 1);
  EXPECT(vramledger_scope_check(scope.get(), VRAMLEDGER_MATCHES_COUNT, 4096) == VRAMLEDGER_OK);
  EXPECT(vramledger_scope_check(scope.get(), VRAMLEDGER_NO_LEAK, 0) == VRAMLEDGER_EXCEEDED);
  EXPECT(std::strstr(vramledger_scope_message(scope.get()), "4 KiB") != nullptr);
  EXPECT(vramledger_scope_gate(scope.get(), "scope", "none", 0) == VRAMLEDGER_UNAVAILABLE);
  EXPECT(cudaFree(kept) == cudaSuccess);
}

}  // namespace

int main() {
  vramledger_set_logger([](vramledger_level, const char* message, void*) { std::puts(message); },
                        nullptr);
  EXPECT(std::strcmp(vramledger_status_text(VRAMLEDGER_EXCEEDED), "exceeded") == 0);
  choose_card();
  simulate();
  check_a_scope();
}
