#include "grid.hpp"

#include <vramledger/gtest.hpp>

TEST(Grid, LeaksNothing) {
  EXPECT_NO_GPU_LEAK(grid(1024).smooth());
}

TEST(Grid, SmoothingNeedsOneMoreField) {
  EXPECT_GPU_PEAK_LE(2 * 8192, grid(1024).smooth());
}

TEST(Grid, CountsItsStateAndDoesNotGrow) {
  std::optional<grid> state;
  ASSERT_GPU_COUNT_EQ(state->bytes(), state.emplace(1024));
  EXPECT_NO_GPU_GROWTH(state->smooth());
}

int main(int count, char** words) {
  testing::InitGoogleTest(&count, words);
  testing::UnitTest::GetInstance()->listeners().Append(new vramledger::leak_listener);
  return RUN_ALL_TESTS();
}
