#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

class instrumented : public sandbox {
 protected:
  instrumented() {
    use_stand_in();
    variables_["STAND_IN_GPUS"] = "2";
  }
};

TEST_F(instrumented, the_log_reads_this_process_and_warns_past_the_loose_limit) {
  const std::string quiet = expect_exit(0, "STAND_IN_FAULT=neighbour instrumented $((88 << 20)) 0");
  EXPECT_THAT(
      quiet,
      testing::AllOf(
          HasSubstr("log0 GPU state: 188 MiB mapped, 100 MiB counted; 688 MiB in use of 8 GiB"),
          Not(HasSubstr("log1"))));
  EXPECT_THAT(expect_exit(0, "instrumented $((90 << 20)) 0"),
              HasSubstr("log1 the mapped state is 90 MiB above its count"));
}

TEST_F(instrumented, the_log_warns_when_use_rises_15_percent) {
  EXPECT_THAT(expect_exit(0, "instrumented 0 $((2 << 20))"), Not(HasSubstr("log1")));
  EXPECT_THAT(expect_exit(0, "instrumented 0 $((4 << 20))"),
              HasSubstr("log1 GPU memory in use has risen by 120 MiB"));
}

TEST_F(instrumented, advice_is_for_the_current_card) {
  expect_exit(0, "STAND_IN_LOG=calls instrumented 0 0");
  EXPECT_EQ(read("calls"),
            "advise preferred_location gpu1 4096\nadvise accessed_by host 4096\nprefetch gpu1 "
            "4096\nprofiler on\nprofiler off\n");
}

TEST_F(instrumented, under_exec_it_gives_the_count_the_names_and_the_steps) {
  const std::string watch = "vramledger exec --name it --json result.json ";
  expect_exit(0, watch + "--update -- instrumented 0 0");
  EXPECT_EQ(result()["counted_terms"], json({{"state", 100 << 20}}));
  EXPECT_EQ(result()["steps"], 40);
  EXPECT_THAT(expect_exit(1, watch + "-- instrumented 4096 0"),
              HasSubstr("init   mask   4 KiB, not in the baseline, equals the gap"));
  EXPECT_THAT(expect_exit(1, watch + "-- instrumented 0 100"),
              HasSubstr("step/physics   tendency   40 blocks live"));
}

TEST_F(instrumented, fortran_names_arrive_trimmed_and_cut_to_the_limit) {
  if (!exists(program_folder / "fortran_names")) GTEST_SKIP() << "it was built without Fortran";
  expect_exit(0, "fortran_names");
  EXPECT_THAT(expect_exit(3, "vramledger exec --name it --json result.json -- fortran_names"),
              HasSubstr("no process made a context"));
  const json entry = result();
  std::vector<std::string> paths;
  for (const json& range : entry["ranges"]) paths.push_back(range["path"]);
  EXPECT_THAT(paths, testing::ElementsAre("padded", "padded/(unnamed)", "padded/pad",
                                          std::string(4096, 'x')));
}

}  // namespace
}  // namespace vramledger::test
