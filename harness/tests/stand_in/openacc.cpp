#include "stand_in/openacc.hpp"

CUdeviceptr stand_in::acc_malloc(std::size_t bytes) {
  static auto* volatile alloc_on_device = plugin_alloc;
  return alloc_on_device(bytes);
}
