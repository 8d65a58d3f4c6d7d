// A libcublas whose handle holds device memory.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return cudaMalloc(reinterpret_cast<void**>(handle), 1 << 20) == cudaSuccess
             ? CUBLAS_STATUS_SUCCESS
             : CUBLAS_STATUS_ALLOC_FAILED;
}
