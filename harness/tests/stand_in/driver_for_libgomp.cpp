// What GCC's plugin for NVIDIA GPUs needs of the driver, beyond driver.cpp, to allocate and free.

#include "stand_in/stand_in.hpp"

// The headers have other names and parameters for these in each release, so only symbols are made.
#define STAND_IN_SYMBOL(name, ...)                         \
  CUresult for_libgomp_##name(__VA_ARGS__) __asm__(#name); \
  CUresult for_libgomp_##name(__VA_ARGS__)

STAND_IN_SYMBOL(cuCtxCreate_v2, CUcontext* context, unsigned, CUdevice card) {
  const CUresult result = cuDevicePrimaryCtxRetain(context, card);
  return result != CUDA_SUCCESS ? result : cuCtxSetCurrent(*context);
}

STAND_IN_SYMBOL(cuCtxDestroy_v2, CUcontext) {
  CUdevice card = 0;
  const CUresult result = cuCtxGetDevice(&card);
  return result != CUDA_SUCCESS ? result : cuDevicePrimaryCtxRelease(card);
}

STAND_IN_SYMBOL(cuCtxGetCurrent, CUcontext* context) {
  *context = nullptr;
  return CUDA_SUCCESS;
}

STAND_IN_SYMBOL(cuCtxPushCurrent_v2, CUcontext context) {
  return cuCtxSetCurrent(context);
}

STAND_IN_SYMBOL(cuCtxPopCurrent_v2, CUcontext*) {
  return CUDA_SUCCESS;
}

STAND_IN_SYMBOL(cuDriverGetVersion, int* version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

// The plugin only checks that it frees the start of a block.
STAND_IN_SYMBOL(cuMemGetAddressRange_v2, CUdeviceptr* start, size_t* bytes, CUdeviceptr address) {
  *start = address;
  *bytes = 0;
  return CUDA_SUCCESS;
}

STAND_IN_SYMBOL(cuFuncGetAttribute, int*, CUfunction_attribute, CUfunction) {
  return CUDA_ERROR_NOT_SUPPORTED;
}

// The plugin finds no GPU if any of these is missing.
#define STAND_IN_UNUSED(name)                   \
  CUresult for_libgomp_##name() __asm__(#name); \
  CUresult for_libgomp_##name() {               \
    return CUDA_ERROR_NOT_SUPPORTED;            \
  }
STAND_IN_UNUSED(cuEventElapsedTime)
STAND_IN_UNUSED(cuEventQuery)
STAND_IN_UNUSED(cuEventRecord)
STAND_IN_UNUSED(cuEventSynchronize)
STAND_IN_UNUSED(cuGetErrorString)
STAND_IN_UNUSED(cuLinkAddData)
STAND_IN_UNUSED(cuLinkComplete)
STAND_IN_UNUSED(cuLinkCreate)
STAND_IN_UNUSED(cuLinkDestroy)
STAND_IN_UNUSED(cuMemAllocHost_v2)
STAND_IN_UNUSED(cuMemcpyDtoDAsync_v2)
STAND_IN_UNUSED(cuMemcpyDtoH_v2)
STAND_IN_UNUSED(cuMemcpyDtoHAsync_v2)
STAND_IN_UNUSED(cuMemcpyHtoD_v2)
STAND_IN_UNUSED(cuMemcpyHtoDAsync_v2)
STAND_IN_UNUSED(cuMemHostGetDevicePointer_v2)
STAND_IN_UNUSED(cuModuleLoad)
STAND_IN_UNUSED(cuStreamAddCallback)
STAND_IN_UNUSED(cuStreamQuery)
STAND_IN_UNUSED(cuStreamSynchronize)
STAND_IN_UNUSED(cuStreamWaitEvent)
