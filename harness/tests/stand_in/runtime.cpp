// The few calls of libcudart that our examples make, over the stand-in driver.

#include <cuda.h>
#include <cuda_runtime_api.h>

namespace {

cudaError_t as_runtime_error(CUresult result) {
  return static_cast<cudaError_t>(result);  // the codes that arise here are the same in both
}

}  // namespace

cudaError_t cudaSetDevice(int device) {
  CUcontext context = nullptr;
  CUresult result = cuInit(0);
  if (result == CUDA_SUCCESS) result = cuDevicePrimaryCtxRetain(&context, device);
  return as_runtime_error(result == CUDA_SUCCESS ? cuCtxSetCurrent(context) : result);
}

cudaError_t cudaMalloc(void** devPtr, size_t size) {
  CUdevice card = 0;
  const cudaError_t started =
      cuCtxGetDevice(&card) == CUDA_SUCCESS ? cudaSuccess : cudaSetDevice(0);
  return started != cudaSuccess
             ? started
             : as_runtime_error(cuMemAlloc(reinterpret_cast<CUdeviceptr*>(devPtr), size));
}

cudaError_t cudaFree(void* devPtr) {
  return devPtr == nullptr ? cudaSuccess
                           : as_runtime_error(cuMemFree(reinterpret_cast<CUdeviceptr>(devPtr)));
}
