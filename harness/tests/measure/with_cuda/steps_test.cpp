// Finding the step, the workload's identity, and the pools that we cannot see into.
#include "support/hydro_run.hpp"
#include "support/replayed.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;
using found_step = hydro_run;

TEST_F(found_step, is_stored_and_update_refuses_the_leak_that_it_shows) {
  EXPECT_THAT(watch(1, "forgotten", "--update"),
              AllOf(HasSubstr("REFUSED"), HasSubstr("--no-step"),
                    HasSubstr("40 steps, found by the kernel calc_dt_kernel")));
  EXPECT_THAT(snapshot("baselines"), testing::IsEmpty());
  EXPECT_THAT(watch(0, "", "--update"), HasSubstr("found by the kernel calc_dt_kernel"));
  EXPECT_EQ(read_json("baselines/stand-in/hydro.json")["step_kernel"]["name"], "calc_dt_kernel");
  const auto stored = snapshot("baselines");
  expect_exit(0, "vramledger update --from result.json");
  EXPECT_EQ(snapshot("baselines"), stored);
}

TEST_F(found_step, a_renamed_kernel_or_another_count_is_judged_in_full) {
  watch(0, "", "--update");
  EXPECT_THAT(watch(0, "renamed", "--strict"), HasSubstr("found by the kernel time_step"));
  EXPECT_THAT(watch(0, "longer", "--strict"), HasSubstr("50 steps"));
  EXPECT_THAT(watch(1, "longer forgotten"), HasSubstr("grows 2 KiB a step"));
  EXPECT_THAT(watch(1, "longer renamed array"), HasSubstr("steady"));
  watch(3, "", "--steps 41");
  watch(0, "", "--update --runs 2 --ignore-argument '*'",
        "sh -c '[ -e ran ] && export HYDRO=longer; touch ran; hydro'");
  watch(0, "longer");
  watch(0, "");
}

TEST_F(found_step, of_the_baseline_judges_a_run_that_names_another) {
  watch(0, "", "--update");
  for (const char* flags : {"--step-kernel field_summary", "--step-kernel advect", "--no-step"}) {
    EXPECT_THAT(
        watch(0, "", std::string("--strict ") + flags),
        HasSubstr("judged by the step of the baseline, calc_dt_kernel, which came 40 times"));
    EXPECT_THAT(watch(1, "array", flags), HasSubstr("steady"));
    watch(1, "forgotten", flags);
    EXPECT_EQ(result()["findings"][0]["check"], "growth");
    EXPECT_EQ(blamed_line(), line_of("forgotten"));
  }
}

TEST_F(found_step, can_be_named_or_denied) {
  EXPECT_THAT(watch(1, "forgotten", "--step-kernel 'adv*'"),
              HasSubstr("80 steps, by the kernel adv*"));
  EXPECT_EQ(finding_of(result(), "growth")["value"], 1024);
  EXPECT_THAT(
      watch(3, "", "--step-kernel calc_dt"),
      HasSubstr("the step kernel \"calc_dt\" never ran. These look like steps: --step-kernel "
                "calc_dt_kernel (40 launches)"));
  watch(0, "", "--step-kernel calc_dt_kernel --update");
  watch(0, "");

  EXPECT_THAT(watch(0, "forgotten", "--no-step --update --html r.html"), Not(HasSubstr("note")));
  EXPECT_EQ(result()["steps"], 0);
  EXPECT_THAT(read("r.html"),
              AllOf(HasSubstr("Each gauge over the launches"), HasSubstr("<svg"),
                    Not(HasSubstr("growth a step")), Not(HasSubstr(">unknown</span></td>"))));
  const json timeline = result()["timeline"]["allocated"];
  EXPECT_EQ(timeline.front()[1], 0);
  EXPECT_EQ(timeline.back()[1], 80 << 10);
  EXPECT_THAT(watch(2, "", "--no-step --step-kernel reset"), HasSubstr("Give one of them"));
}

TEST_F(found_step, has_the_same_keys_in_a_case_file) {
  write("cases/deck.in", "1");
  const auto write_case = [&](const std::string& keys) {
    write("cases/it.json", R"({"command": ["hydro"], "env": {"HYDRO": "arena"}, )" + keys + "}");
  };
  write_case(
      R"("step_kernel": "advect", "input": "deck.in", "wrapper": ["take"], "opaque_pool": "amrex")");
  expect_exit(0, "vramledger update && vramledger run --strict --json result.json");
  EXPECT_EQ(result()["steps"], 80);
  write("cases/deck.in", "2");
  expect_exit(3, "vramledger run");
  write_case(R"("no_step": true)");
  expect_exit(0, "vramledger update --json result.json");
  EXPECT_EQ(result()["steps"], 0);
  write_case(R"("no_step": true, "step_range": "step")");
  EXPECT_THAT(expect_exit(2, "vramledger run"), AllOf(HasSubstr("it.json"), HasSubstr("Keep one")));
}

using workload = hydro_run;

TEST_F(workload, an_input_or_a_suppression_is_part_of_it) {
  write("a/deck.in", "cells = 512");
  write("b/deck.in", "cells = 512");
  watch(0, "", "--update --input a/deck.in");
  watch(0, "", "--strict --input b/deck.in");
  write("b/deck.in", "cells = 256");
  EXPECT_THAT(watch(3, "", "--input b/deck.in"),
              HasSubstr("changed (the contents of \"deck.in\")"));
  watch(3, "");
  EXPECT_THAT(watch(3, "forgotten", "--input a/deck.in --suppress 'function:*advance'"),
              HasSubstr("changed (suppressions {} -> {function:*advance})"));
  EXPECT_THAT(watch(2, "", "--input absent.in", "touch ran"),
              HasSubstr("absent.in: cannot be read: No such file or directory. Check the path"));
  EXPECT_THAT(watch(2, "", "--input a", "touch ran"), HasSubstr("not a plain file"));
  EXPECT_FALSE(exists(path("ran")));
}

TEST_F(workload, other_arguments_can_fail_but_never_pass) {
  watch(0, "array", "--update", "hydro --deck=/ci/1/a.in out/ 512");
  EXPECT_THAT(watch(0, "", "--strict", "hydro --deck=../a.in /tmp/out 512"), HasSubstr("improved"));
  const std::string smaller = "hydro --deck=a.in out 256";
  EXPECT_THAT(watch(3, "", "", smaller),
              AllOf(HasSubstr(R"(the arguments differ from the baseline's ("512" -> "256"))"),
                    Not(HasSubstr("improved"))));
  watch(1, "forgotten", "", smaller);
}

using blind_pool_run = hydro_run;

TEST_F(blind_pool_run, is_on_the_verdict_line_and_needs_accepting) {
  const std::string blind = "blind inside AMReX's pool, 75% of the memory";
  EXPECT_THAT(watch(0, "arena", "--update"), HasSubstr(blind));
  const std::string report = watch(3, "arena", "--markdown r.md --html r.html");
  EXPECT_THAT(report.substr(0, report.find('\n', report.find("UNKNOWN"))),
              HasSubstr(blind + ", because the compiler has inlined or rewritten its functions: "
                                "report its blocks with vramledger_pool_alloc"));
  EXPECT_THAT(read("r.md"), HasSubstr(blind));
  EXPECT_THAT(read("r.html"), HasSubstr(blind));
  EXPECT_THAT(watch(3, "arena"),
              AllOf(HasSubstr("--opaque-pool AMReX"), Not(HasSubstr("To store"))));
  watch(3, "arena", "--strict --opaque-pool RMM");
  EXPECT_THAT(watch(0, "arena", "--strict --opaque-pool amrex"),
              HasSubstr(blind + ", as accepted"));
  EXPECT_THAT(watch(2, "arena", "--opaque-pool AMRX"), HasSubstr("AMReX"));
  EXPECT_THAT(watch(0, "", "--strict"), Not(HasSubstr("blind")));
}

using launches = replayed;

TEST_F(launches, count_through_a_captured_graph_when_it_runs_and_not_when_it_is_captured) {
  const std::string four_steps = "cuStreamBeginCapture_v2 0 0xc 0x5\n" +
                                 repeated("launch flux 0x5\nlaunch update 0x5\n", 4) +
                                 "cuStreamEndCapture 0 0xc 0x5 0x60\n"
                                 "cuGraphInstantiateWithFlags 0 0xc 0x70 0x60\n";
  EXPECT_THAT(play(four_steps + repeated("cuGraphLaunch 0 0xc 0x70\n", 10)),
              HasSubstr("40 steps, found by the kernel flux"));
}

TEST_F(launches, count_through_a_graph_that_is_built_by_nodes) {
  std::string trace =
      "cuGraphCreate 0 0xc 0x60\nkernel-node _Z5relaxPf 0x60\n"
      "cuGraphInstantiateWithFlags 0 0xc 0x70 0x60\n";
  for (int step = 1; step <= 40; ++step)
    trace += fmt::format("cuGraphLaunch 0 0xc 0x70\ncuMemAlloc_v2 0 0xc {} 512\n", step * 512);
  play(trace, 1, "--step-kernel relax");
  EXPECT_EQ(result()["steps"], 40);
  EXPECT_EQ(gauge_named("allocated")["growth"], 512);
}

TEST_F(launches, that_a_baseline_had_as_its_steps_are_missed) {
  play(repeated("launch solve\n", 40), 0, "--update");
  play(repeated("launch solve\n", 7), 0);
  EXPECT_THAT(play("launch solve\n"), HasSubstr("this run has no loop to compare steady in"));
  const std::string marked = steps_of("launch solve\n");
  EXPECT_THAT(play(marked, 3, "--step step"),
              HasSubstr("steady and the peak of the steps are not"));
}

TEST_F(launches, show_growth_that_only_the_driver_sees_in_any_loop) {
  const auto rendering = [](const std::string& bytes) {
    return repeated("launch a\nlaunch b\nlaunch c\nlaunch d\n", 300) +
           repeated("launch render\nhold 0 " + bytes + "\n", 100);
  };
  play(rendering("0"), 0, "--update");
  EXPECT_THAT(play(rendering("0x200000"), 1), HasSubstr("MiB at each launch of render"));
  EXPECT_THAT(play(rendering("0x200000"), 1, "--update"), HasSubstr("REFUSED"));
}

TEST_F(launches, a_librarys_range_is_never_suggested_as_the_step) {
  const std::string of_libraries =
      repeated("push-in CCCL reduce\npush inner\npop\npop-in CCCL\npush thrust::fill\npop\n", 20);
  EXPECT_THAT(play(of_libraries), AllOf(HasSubstr("no loop was found"), Not(HasSubstr("--step "))));
  EXPECT_THAT(
      play(of_libraries + repeated("push-in mine cycle\npop-in mine\n", 20), 3, "--step wrong"),
      HasSubstr("These look like steps: --step cycle (20 calls)\n"));
}

}  // namespace
}  // namespace vramledger::test
