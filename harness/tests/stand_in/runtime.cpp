// The few calls of libcudart that our examples make, over the stand-in driver.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <map>

#include "stand_in/stand_in.hpp"

namespace {

cudaError_t as_runtime_error(CUresult result) {
  return static_cast<cudaError_t>(result);  // the codes that arise here are the same in both
}

// The symbols of a program's kernels, by the functions that launch them.
std::map<const void*, const char*>& kernel_symbols() {
  static std::map<const void*, const char*> symbols;
  return symbols;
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

// What nvcc makes of a kernel and its launch. Each takes further arguments, which are not needed.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

void** __cudaRegisterFatBinary() {
  static void* handle = nullptr;
  return &handle;
}
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
char __cudaInitModule() {
  return 0;
}
void __cudaRegisterFunction(void**, const char* launcher, char*, const char* symbol) {
  kernel_symbols()[launcher] = symbol;
}
unsigned __cudaPushCallConfiguration() {
  return 0;
}
cudaError_t __cudaPopCallConfiguration() {
  return cudaSuccess;
}
cudaError_t __cudaGetKernel(const void** kernel, const void* launcher) {
  *kernel = launcher;
  return cudaSuccess;
}
cudaError_t __cudaLaunchKernel(const void* launcher) {
  stand_in::launch(kernel_symbols()[launcher]);
  return cudaSuccess;
}
}
// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaLaunchKernel(const void* func, dim3, dim3, void**, size_t, cudaStream_t) {
  return __cudaLaunchKernel(func);
}
