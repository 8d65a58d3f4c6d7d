#include "stand_in/openacc.hpp"

CUdeviceptr stand_in::plugin_alloc(std::size_t bytes) {
  CUdeviceptr address = 0;
  return cuMemAlloc(&address, bytes) == CUDA_SUCCESS ? address : 0;
}
