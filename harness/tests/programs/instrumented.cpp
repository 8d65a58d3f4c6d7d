// Uses the library as a code would, on the stand-in's second card: instrumented UNCOUNTED LEAKED

#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>

#include "vramledger/vramledger.hpp"

namespace {

void* take(std::size_t bytes, const char* name) {
  void* block = nullptr;
  if (bytes > 0 && cudaMalloc(&block, bytes) != cudaSuccess) std::exit(1);
  vramledger_label(static_cast<char*>(block) + bytes / 2, name);
  return block;
}

}  // namespace

int main(int count, char** words) {
  if (count < 3) return 2;
  vramledger_set_logger(
      [](vramledger_level level, const char* message, void* prefix) {
        std::printf("%s%d %s\n", static_cast<const char*>(prefix), level, message);
      },
      const_cast<char*>("log"));
  const auto gpu = vramledger::choose_device();
  if (!gpu || cudaSetDevice(gpu->ordinal) != cudaSuccess) return 1;
  vramledger_region_register(64, "physics     ");
  vramledger_log_start();
  {
    const vramledger::range range("init");
    vramledger_prefer_gpu(take(100 << 20, "state"), 4096);
    take(std::atoll(words[1]), "mask");
    vramledger_count("state", 1);
    vramledger_count("state", 100 << 20);
  }
  vramledger_log_state();
  vramledger_profiler_start();
  for (int step = 0; step < 40; ++step) {
    const vramledger::step timestep;
    const vramledger::region region(64);
    take(std::atoll(words[2]), "tendency");
    if (step % 10 == 0) vramledger_log_sample("in a step");
  }
  vramledger_profiler_stop();
}
