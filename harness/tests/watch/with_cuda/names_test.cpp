// Range names as programs really make them: too many, with counters, and in any encoding.
#include "support/replayed.hpp"

namespace vramledger::test {
namespace {

class range_names : public replayed {
 protected:
  // Fills the range table with ranges that allocate nothing.
  static std::string filling(std::size_t ranges = limits::ranges) {
    std::string calls;
    for (std::size_t range = 0; range < ranges; ++range)
      calls += "push " + lettered(static_cast<int>(range)) + "\npop\n";
    return calls;
  }
};

TEST_F(range_names, past_the_limit_of_ranges_the_gauges_stay_right) {
  std::string calls = filling(limits::ranges - 50);
  for (int step = 1; step <= 100; ++step)
    calls += "push step\npush " + lettered(step) + "\ncuMemAlloc_v2 0 0xc " + std::to_string(step) +
             " 8\npop\npop\n";
  EXPECT_THAT(play(calls, 1, "--step step"), HasSubstr("passed their limit of 8192 paths"));
  const json entry = result();
  EXPECT_EQ(entry.at("steps"), 100);
  EXPECT_EQ(entry.at("gauges").at("allocated").at("growth"), 8);
  EXPECT_EQ(entry.at("gauges").at("allocated").at("left"), 800);
  EXPECT_EQ(range_of(entry, "step/" + lettered(49))["left"], 8);  // every row has its figures
}

TEST_F(range_names, past_the_limit_of_ranges_steps_and_suppressions_hold) {
  const std::string calls = filling() + steps_of("push library\ncuMemAlloc_v2 0 0xc # 8\npop\n");
  const std::string flags = "--step step --suppress range:library";
  play(calls, 0, flags + " --update");
  EXPECT_THAT(play(calls, 0, flags + " --strict"), HasSubstr("suppressed: allocated up to 320 B"));
  EXPECT_EQ(result()["steps"], 40);
  play(calls, 1, "--step step --baselines unsuppressed");
}

TEST_F(range_names, past_the_limit_of_ranges_a_block_whose_range_is_not_gated_is_no_pass) {
  const std::string block = "push late\ncuMemAlloc_v2 0 0xc 1 8\ncuMemFree_v2 0 0xc 1\npop\n";
  play(block + filling(), 0, "--update");
  play(block + filling(), 0);
  EXPECT_THAT(play(filling() + block, 3), HasSubstr("their peaks are not gated"));
}

TEST_F(range_names, those_that_differ_by_a_counter_are_one_and_a_few_levels_stay_apart) {
  const auto solves = [](const std::string& bytes, int steps) {
    return steps_of(
        "push solve_#\ncuMemAlloc_v2 0 0xc 1 " + bytes + "\ncuMemFree_v2 0 0xc 1\npop\n", steps);
  };
  play(solves("8", 9000), 0, "--step step --update");
  EXPECT_EQ(result()["ranges"].size(), 2U);
  EXPECT_EQ(result()["ranges"][1]["calls"], 9000);
  EXPECT_THAT(play(solves("16", 9000), 1, "--step step --tolerance 0"),
              HasSubstr("in step/solve_*"));

  play(solves("8", 12), 0, "--step step --update");
  EXPECT_EQ(result()["ranges"].size(), 13U);
}

TEST_F(range_names, one_that_is_not_utf8_is_matched_on_the_next_run) {
  const auto with_peak = [](const std::string& bytes) {
    return "cuMemAlloc_v2 0 0xc 1 999\ncuMemFree_v2 0 0xc 1\npush r\xe9solution\ncuMemAlloc_v2 0 "
           "0xc 1 " +
           bytes + "\ncuMemFree_v2 0 0xc 1\npop\n";
  };
  play(with_peak("8"), 0, "--update");
  EXPECT_THAT(play(with_peak("8"), 0), Not(HasSubstr("new ranges")));
  play(with_peak("16"), 1, "--markdown report.md --tolerance 0");
  EXPECT_THAT(finding_of(result(), "peak")["range"].get<std::string>(),
              testing::EndsWith("solution"));
  expect_exit(0, "iconv -f utf-8 -t utf-8 report.md");
}

}  // namespace
}  // namespace vramledger::test
