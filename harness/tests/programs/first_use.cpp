// The listener and a library that keeps memory: once is first use, and twice is a leak.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include "vramledger/gtest.hpp"

namespace {

cublasHandle_t new_handle() {
  cublasHandle_t handle = nullptr;
  EXPECT_EQ(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
  return handle;
}

void use_shared_handle() {
  static cublasHandle_t shared = new_handle();
  EXPECT_NE(shared, nullptr);
  void* matrix = nullptr;
  EXPECT_EQ(cudaMalloc(&matrix, std::getenv("DOUBLED") != nullptr ? 2048 : 1024), cudaSuccess);
  EXPECT_EQ(cudaFree(matrix), cudaSuccess);
}

TEST(passes, first_use) {
  use_shared_handle();
}
TEST(passes, later_use) {
  use_shared_handle();
}
TEST(fails, second_use) {
  EXPECT_NE(new_handle(), nullptr);
}

}  // namespace

int main(int count, char** words) {
  testing::InitGoogleTest(&count, words);
  testing::UnitTest::GetInstance()->listeners().Append(new vramledger::leak_listener);
  return RUN_ALL_TESTS();
}
