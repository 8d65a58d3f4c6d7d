// A user's GoogleTest program, in which some tests fail on purpose. It runs on a GPU, on the
// stand-in, and with neither.

#include <cuda_runtime_api.h>

#include "vramledger/gtest.hpp"

namespace {

[[gnu::noinline]] void* take(std::size_t bytes) {
  void* block = nullptr;
  static_cast<void>(cudaMalloc(&block, bytes));
  return block;
}

void give(void* block) {
  static_cast<void>(cudaFree(block));
}

TEST(passes, no_leak) {
  EXPECT_NO_GPU_LEAK(give(take(4096)));
}
TEST(fails, no_leak) {
  EXPECT_NO_GPU_LEAK(take(4096));
}

TEST(passes, peak) {
  EXPECT_GPU_PEAK_LE(4096, give(take(4096)); give(take(4096)));
}
TEST(fails, peak) {
  EXPECT_GPU_PEAK_LE(4095, give(take(4096)));
}

TEST(passes, growth) {
  void* workspace = nullptr;
  EXPECT_NO_GPU_GROWTH(if (workspace == nullptr) workspace = take(512));
  give(workspace);
}

TEST(fails, growth) {
  std::vector<void*> kept;
  EXPECT_NO_GPU_GROWTH(kept.push_back(take(512)));
  for (void* block : kept) give(block);
}

TEST(passes, count) {
  void* state = nullptr;
  EXPECT_GPU_COUNT_EQ(1000, state = take(1000));
  give(state);
}

TEST(fails, count) {
  void* state = nullptr;
  void* forgotten = nullptr;
  EXPECT_GPU_COUNT_EQ(1000, state = take(1000); forgotten = take(8);
                      vramledger_label(forgotten, "mask"));
  give(state);
  give(forgotten);
}

TEST(fails, assert_stops_the_test) {
  ASSERT_GPU_PEAK_LE(0, give(take(1)));
  std::puts("went on");
}

TEST(fails, own_assertion_inside) {
  EXPECT_NO_GPU_LEAK(ADD_FAILURE() << "from inside");
}

TEST(fails, own_assertion_afterwards) {
  EXPECT_GPU_PEAK_LE(0, give(nullptr));
  ADD_FAILURE() << "from afterwards";
}

TEST(passes, throws_with_no_gpu) {
  EXPECT_NO_GPU_LEAK(void* block = take(64); if (block == nullptr) throw std::bad_alloc();
                     give(block));
}

TEST(passes, listener) {
  const char* bytes = std::getenv("BYTES");
  give(take(bytes != nullptr ? std::stoul(bytes) : 256));
}

TEST(fails, listener) {
  const vramledger::range range("careless");
  take(256);  // the leaking line
}

}  // namespace

int main(int count, char** words) {
  testing::InitGoogleTest(&count, words);
  testing::UnitTest::GetInstance()->listeners().Append(new vramledger::leak_listener);
  return RUN_ALL_TESTS();
}
