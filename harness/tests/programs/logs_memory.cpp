// Logs one block that is smaller than any of the log's own probes, and makes no range and no scope.
#include <cuda_runtime_api.h>

#include "vramledger/vramledger.h"

int main() {
  void* block = nullptr;
  if (cudaSetDevice(0) != cudaSuccess) return 1;
  vramledger_log_start();
  if (cudaMalloc(&block, 2 << 20) != cudaSuccess) return 1;
  return vramledger_log_state();
}
