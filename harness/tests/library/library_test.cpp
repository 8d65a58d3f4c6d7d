#include <gmock/gmock.h>

#include <thread>

#include "vramledger/vramledger.hpp"

namespace vramledger::test {
namespace {

class library : public testing::Test {
 protected:
  library() {
    vramledger_set_logger([](vramledger_level, const char* message,
                             void* all) { *static_cast<std::string*>(all) += message; },
                          &logged_);
  }
  ~library() override { vramledger_set_logger(nullptr, nullptr); }

  std::string logged_;
};

TEST_F(library, balanced_ranges_say_nothing_whatever_their_names_and_depth) {
  for (int id = 0; id < 65; ++id)
    EXPECT_EQ(vramledger_region_register(id, std::string(100'000, 'x').c_str()), VRAMLEDGER_OK);
  vramledger_range_begin(nullptr);
  for (int id = 0; id < 65; ++id) EXPECT_EQ(vramledger_region_begin(id), VRAMLEDGER_OK);
  for (int id = 64; id >= 0; --id) EXPECT_EQ(vramledger_region_end(id), VRAMLEDGER_OK);
  EXPECT_EQ(vramledger_range_end(), VRAMLEDGER_OK);
  EXPECT_EQ(logged_, "");
}

TEST_F(library, an_unbalanced_end_is_reported) {
  vramledger_region_register(1, "getghc   ");
  vramledger_region_register(2, "invovl");
  vramledger_region_begin(1);
  std::thread([] { EXPECT_EQ(vramledger_range_end(), VRAMLEDGER_MISUSE); }).join();
  EXPECT_THAT(logged_, testing::HasSubstr("nothing is open on this thread"));
  EXPECT_EQ(vramledger_region_end(2), VRAMLEDGER_MISUSE);
  EXPECT_THAT(logged_, testing::HasSubstr("end of region 2 (invovl): region 1 (getghc) was open"));
}

TEST_F(library, misuse_is_reported_and_harmless) {
  EXPECT_EQ(vramledger_region_register(-1, "x"), VRAMLEDGER_MISUSE);
  EXPECT_EQ(vramledger_region_begin(999'999), VRAMLEDGER_MISUSE);
  EXPECT_EQ(vramledger_region_end(999'999), VRAMLEDGER_OK);
  EXPECT_EQ(vramledger_count("wrapped", -5), VRAMLEDGER_MISUSE);
  EXPECT_EQ(vramledger_device_get(0, nullptr), VRAMLEDGER_MISUSE);
}

TEST_F(library, with_no_context_it_says_unavailable) {
  EXPECT_EQ(vramledger_log_start(), VRAMLEDGER_UNAVAILABLE);
  EXPECT_EQ(vramledger_prefer_gpu(this, 8), VRAMLEDGER_UNAVAILABLE);
  EXPECT_STREQ(vramledger_status_text(vramledger_profiler_start()), "unavailable");
  EXPECT_THAT(logged_, testing::StartsWith("GPU memory: unavailable ("));
}

}  // namespace
}  // namespace vramledger::test
