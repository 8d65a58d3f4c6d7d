#include <nvtx3/nvToolsExt.h>

#include <string>

#include "stand_in/stand_in.hpp"

extern "C" CUdeviceptr xla_reserve(std::size_t bytes) {
  CUdeviceptr address = 0;
  return cuMemAlloc(&address, bytes) == CUDA_SUCCESS ? address : 0;
}

// It has more ranges than their table holds, and a loop that outweighs the program's.
extern "C" void xla_tune() {
  nvtxRangePushA("XlaCompile:#module=jit_update#");
  for (int pass = 0; pass < 9000; ++pass) {
    const std::string name{static_cast<char>('a' + pass % 26),
                           static_cast<char>('a' + pass / 26 % 26),
                           static_cast<char>('a' + pass / 676)};
    nvtxRangePushA(("XlaPass:#name=" + name + "#").c_str());
    for (const char* kernel : {"trial", "compare", "clear"}) stand_in::launch(kernel);
    nvtxRangePop();
  }
  nvtxRangePop();
}
