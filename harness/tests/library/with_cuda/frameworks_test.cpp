// Each of these runs on the stand-in, and again on a GPU.

#include "gpu/gpu_sandbox.hpp"

namespace vramledger::test {
namespace {

class framework : public on_gpu, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "gpu") return on_gpu::SetUp();
    use_stand_in();
  }

  // Every test of the suite "passes" must pass, and every other fail. Returns the messages.
  std::map<std::string, std::string> run_google_tests(const std::string& command, int code = 1) {
    expect_exit(code, command + " --gtest_output=json:tests.json");
    std::map<std::string, std::string> messages;
    const json suites = read_json("tests.json")["testsuites"];
    for (const json& suite : suites) {
      for (const json& each : suite["testsuite"]) {
        EXPECT_EQ(each["result"], "COMPLETED") << each;
        EXPECT_EQ(each.contains("failures"), suite["name"] == "fails") << each;
        if (each.contains("failures")) messages[each["name"]] = each["failures"][0]["failure"];
      }
    }
    return messages;
  }
};

TEST_P(framework, assertions_and_the_listener_work_alone_and_under_exec) {
  for (const std::string launcher : {"", "vramledger exec --name tests -- "}) {
    auto messages = run_google_tests(launcher + "assertions", launcher.empty() ? 1 : 3);
    EXPECT_THAT(messages["no_leak"], HasSubstr("left    allocated ends at 4 KiB (limit 0)"));
    EXPECT_THAT(messages["peak"], HasSubstr("1 B over the budget"));
    EXPECT_THAT(messages["growth"], HasSubstr("allocated grows 512 B a step"));
    EXPECT_THAT(messages["count"], HasSubstr("mask   8 B, equals the gap"));
    EXPECT_THAT(
        messages["listener"],
        testing::AllOf(HasSubstr("careless"), HasSubstr(leaking_line_of("assertions.cpp") + ")")));
  }
  EXPECT_THAT(shell("assertions").out, Not(HasSubstr("went on")));
}

TEST_P(framework, the_listener_allows_a_library_its_first_use_only) {
  if (!exists(program_folder / "first_use")) GTEST_SKIP() << "the toolkit has no cuBLAS";
  EXPECT_THAT(run_google_tests("first_use")["second_use"], HasSubstr("via libcublas"));
}

TEST_P(framework, the_listener_gates_each_peak_once_the_program_has_baselines) {
  const std::string one = "assertions --gtest_filter=passes.listener";
  EXPECT_THAT(expect_exit(0, one), HasSubstr("only leaks were checked"));
  expect_exit(1, "VRAMLEDGER_UPDATE=1 assertions --gtest_filter='*.listener'");
  EXPECT_EQ(shell("ls baselines/*").out, "assertions@passes.listener.json\n");
  EXPECT_THAT(expect_exit(0, one), Not(HasSubstr("only leaks")));
  EXPECT_THAT(
      expect_exit(1, "BYTES=257 " + one),
      testing::AllOf(HasSubstr("peaks at 257 B (baseline 256 B"), HasSubstr("assertions.cpp:")));
  EXPECT_THAT(expect_exit(1, "BYTES=0 " + one), HasSubstr("and none now"));
  EXPECT_THAT(expect_exit(1, "assertions --gtest_filter=passes.no_leak"),
              HasSubstr("this test has no baseline"));
  expect_exit(0, "BYTES=0 VRAMLEDGER_UPDATE=1 " + one + " && BYTES=0 " + one);
}

TEST_P(framework, the_listeners_peaks_do_not_depend_on_who_uses_a_library_first) {
  if (!exists(program_folder / "first_use")) GTEST_SKIP() << "the toolkit has no cuBLAS";
  expect_exit(0, "VRAMLEDGER_UPDATE=1 first_use --gtest_filter='passes.*'");
  expect_exit(0, "first_use --gtest_filter=passes.later_use");
  EXPECT_THAT(expect_exit(1, "DOUBLED=1 first_use --gtest_filter='passes.*'"),
              HasSubstr("2 FAILED TESTS"));
}

TEST_P(framework, counters_equal_the_known_sizes) {
  expect_exit(0, "counters --benchmark_filter='steady|leaking' --benchmark_out=counters.json");
  const json runs = json::parse(
      shell("sed s/NaN/null/ counters.json").out)["benchmarks"];  // the variation of a 0
  for (const json& steady : {runs[0], runs[2]}) {
    EXPECT_EQ(steady["gpu_peak"], 3 << 20);
    EXPECT_EQ(steady["gpu_allocations"], 1);
    EXPECT_EQ(steady["gpu_growth"], 0);
  }
  EXPECT_EQ(runs.back()["gpu_peak"], (3 << 20) + 199 * 1000);
  EXPECT_EQ(runs.back()["gpu_allocations"], 2);
  EXPECT_EQ(runs.back()["gpu_growth"], 1000);
}

TEST_P(framework, counters_are_the_same_in_each_run_and_for_each_thread) {
  expect_exit(0,
              "counters --benchmark_filter='brief|threaded' --benchmark_format=csv "
              "--benchmark_out=counters.json");
  const json runs = json::parse(shell("sed s/NaN/null/ counters.json").out)["benchmarks"];
  EXPECT_EQ(runs[0].at("gpu_growth"), nullptr);
  EXPECT_EQ(runs[1]["gpu_allocations"], 1);
  EXPECT_LE(runs[1]["gpu_peak"], 4 * (3 << 20));
}

TEST_P(framework, a_benchmark_is_gated_against_its_baseline) {
  const std::string gated = "counters --benchmark_filter=gated";
  EXPECT_THAT(expect_exit(3, gated), HasSubstr("VRAMLEDGER_UPDATE=1"));
  expect_exit(0, "VRAMLEDGER_UPDATE=1 " + gated);
  expect_exit(0, gated);
  EXPECT_THAT(expect_exit(1, "COUNTERS_EXTRA=1 " + gated),
              testing::AllOf(HasSubstr("(baseline 3 MiB, +1 B)"), Not(HasSubstr("drift"))));
}

TEST_P(framework, a_benchmark_and_a_program_of_one_name_share_no_baseline) {
  const std::string gated = "counters --benchmark_filter=gated";
  const auto program = [](const std::string& name, const std::string& flags) {
    return "vramledger exec --no-step --name " + name + flags +
           " -- counters --benchmark_filter=brief";
  };
  const auto expect_refused = [&](int code, const std::string& command) {
    const auto before = snapshot("baselines");
    EXPECT_THAT(expect_exit(code, command), HasSubstr("of the same name would share it"));
    EXPECT_EQ(snapshot("baselines"), before);
  };
  expect_exit(0, program("gated", " --update"));
  expect_refused(3, gated);
  expect_refused(3, "VRAMLEDGER_UPDATE=1 " + gated);

  expect_exit(0, "rm -r baselines && VRAMLEDGER_UPDATE=1 " + gated);
  expect_refused(2, program("gated", ""));
  expect_refused(2, program("gated", " --update"));
  expect_exit(0, program("other", " --update") + " && " + gated);
}

TEST_P(framework, a_benchmark_opens_a_baseline_that_does_not_say_whose_it_is) {
  const std::string gated = "counters --benchmark_filter=gated";
  expect_exit(0, "VRAMLEDGER_UPDATE=1 " + gated);
  // As the first release stored it.
  expect_exit(
      0,
      R"(grep -q '"scope"' baselines/*/* && sed -i '/"scope"/d; s/"version": 2/"version": 1/' baselines/*/*)");
  expect_exit(0, gated);
  expect_exit(1, "COUNTERS_EXTRA=1 " + gated);
}

INSTANTIATE_TEST_SUITE_P(on, framework, testing::Values("stand_in", "gpu"),
                         [](const auto& where) { return where.param; });

using no_gpu = sandbox;

TEST_F(no_gpu, assertions_skip_and_never_pass) {
  const std::string command = "assertions --gtest_filter='-*.listener:*.own_*'";
  EXPECT_THAT(expect_exit(0, command),
              testing::AllOf(HasSubstr("[  PASSED  ] 0 tests"), HasSubstr("[  SKIPPED ] 10 tests"),
                             HasSubstr("cannot be measured"), HasSubstr("threw: std::bad_alloc")));
  EXPECT_THAT(expect_exit(1, "VRAMLEDGER_STRICT=1 " + command), HasSubstr("[  FAILED  ] 10 tests"));
}

TEST_F(no_gpu, a_tests_own_assertions_count) {
  EXPECT_THAT(expect_exit(1, "assertions --gtest_filter='*.own_*'"),
              testing::AllOf(HasSubstr("[  FAILED  ] 2 tests"), HasSubstr("from inside"),
                             HasSubstr("from afterwards")));
}

TEST_F(no_gpu, the_listener_leaves_results_alone_and_says_that_it_checked_nothing) {
  const std::string command = "assertions --gtest_filter='*.listener' --gtest_output=json:out.json";
  EXPECT_THAT(expect_exit(0, command),
              testing::AllOf(HasSubstr("[  PASSED  ] 2 tests"), Not(HasSubstr("SKIPPED")),
                             HasSubstr("no test was checked for leaks")));
  EXPECT_EQ(read_json("out.json")["testsuites"][0]["testsuite"][0]["gpu_leaks"], "not checked");
  EXPECT_THAT(expect_exit(1, "VRAMLEDGER_STRICT=1 " + command), HasSubstr("[  FAILED  ] 2 tests"));
}

TEST_F(no_gpu, counters_are_absent_and_a_gate_is_not_passed) {
  EXPECT_THAT(expect_exit(3, "counters"),
              testing::AllOf(HasSubstr("steady"), Not(HasSubstr("gpu_peak"))));
}

}  // namespace
}  // namespace vramledger::test
