// The listener and a library that keeps memory: once is first use, and twice is a leak.

#include <cublas_v2.h>

#include "vramledger/gtest.hpp"

namespace {

cublasHandle_t new_handle() {
  cublasHandle_t handle = nullptr;
  EXPECT_EQ(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
  return handle;
}

TEST(passes, first_use) {
  EXPECT_NE(new_handle(), nullptr);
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
