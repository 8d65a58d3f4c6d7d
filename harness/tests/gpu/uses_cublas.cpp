// Makes a cuBLAS handle at each step, and destroys it unless told to leak.

#include <cublas_v2.h>

#include "gpu/cuda_program.hpp"

namespace {

cublasHandle_t make_handle() {
  const program::range range("blas");
  cublasHandle_t handle = nullptr;
  CHECK(cublasCreate(&handle));
  return handle;
}

}  // namespace

int main(int count, char** words) {
  program::run_steps([&](int) {
    cublasHandle_t handle = make_handle();
    if (program::mode_of(count, words) == "twin") CHECK(cublasDestroy(handle));
  });
}
