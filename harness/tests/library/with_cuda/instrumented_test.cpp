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

TEST_F(instrumented, the_log_finds_its_own_entry_where_a_stranger_has_its_id) {
  const std::string alone = expect_exit(0, "instrumented 0 0");
  EXPECT_THAT(alone, HasSubstr("600 MiB in use"));
  EXPECT_EQ(expect_exit(0, "STAND_IN_FAULT=stranger instrumented 0 0"), alone);
  EXPECT_THAT(expect_exit(1, "STAND_IN_MIB=504 logs_memory"),
              HasSubstr("unavailable"));  // no room to prove it
}

TEST_F(instrumented, only_a_program_that_opens_a_scope_loads_the_gate_and_the_reports) {
  const auto holds_reports = [&](const std::string& program) {
    return shell("LD_DEBUG=libs " + program +
                 " 2>&1 | sed -n 's/.*calling init: //p' | xargs grep -l 'same cause: '")
        .out;
  };
  EXPECT_EQ(holds_reports("instrumented 0 0"), "");
  EXPECT_THAT(holds_reports("assertions"), HasSubstr("libvramledger_assert.so"));
}

TEST_F(instrumented, a_scope_without_its_module_says_so_and_does_not_pass) {
  variables_["LIBRARY"] = VRAMLEDGER_LIBRARY_FILE;
  EXPECT_THAT(
      shell("cp $LIBRARY libvramledger.so.1 && cp $(dirname $LIBRARY)/libvramledger_watch.so . && "
            "LD_LIBRARY_PATH=.:$LD_LIBRARY_PATH assertions")
          .out,
      testing::AllOf(HasSubstr("libvramledger_assert.so of this release is not beside"),
                     HasSubstr("PASSED  ] 0 tests")));
}

TEST_F(instrumented, a_program_built_with_the_first_releases_headers_runs_with_this_library) {
  variables_["STAND_IN_GPUS"] = "1";
  EXPECT_THAT(expect_exit(0, "released"), HasSubstr("GPU state: 8 MiB mapped, 8 MiB counted"));
  expect_exit(0, "vramledger exec --name it --update --json result.json -- released");
  EXPECT_EQ(result()["steps"], 12);
  EXPECT_EQ(result()["counted_terms"], json({{"state", 8 << 20}}));
  EXPECT_EQ(range_of(result(), "step/physics/inner", "pooled")["peak"], 100);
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
