// What was not measured or not compared never passes, and an update loses nothing in silence.
#include "support/replayed.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;

class defaults : public replayed {
 protected:
  static std::string with_array(std::int64_t bytes) {
    return fmt::format("cuMemAlloc_v2 0 0xc 0x1000 {}\n", bytes) + repeated("launch solve\n", 40) +
           "cuMemFree_v2 0 0xc 0x1000\n";
  }

  std::string watch(int code, const std::string& flags, const std::string& command) const {
    return expect_exit(code, "vramledger exec --name solver " + flags + " -- " + command);
  }
};

TEST_F(defaults, a_deck_in_another_folder_is_another_workload_but_another_checkout_is_not) {
  write("a/decks/large/in.nml", "");
  expect_exit(0, "cd a && vramledger exec --name solver --update -- solver decks/large/in.nml");
  expect_exit(
      0, "cp -r a b && cd b && vramledger exec --name solver -- solver $PWD/decks/large/in.nml");
  expect_exit(0,
              "mkdir b/build && cd b/build && vramledger exec --name solver --baselines "
              "../baselines -- solver ../decks/large/in.nml");
  expect_exit(3, "cd b && vramledger exec --name solver -- solver decks/small/in.nml");
}

TEST_F(defaults, a_variable_that_we_set_is_part_of_the_workload_and_its_value_is_not_stored) {
  watch(0, "--update --env CELLS=31337 --env OWN_PATH=/a", "solver");
  EXPECT_THAT(read("baselines/stand-in/solver.json"), Not(HasSubstr("31337")));
  watch(0, "--env CELLS=31337 --env OWN_PATH=/b", "solver");
  EXPECT_THAT(watch(3, "--env CELLS=400", "solver"), HasSubstr("the variable \"CELLS\""));
  watch(0, "--env CELLS=400 --ignore-argument 'CELLS=*'", "solver");
}

TEST_F(defaults, an_ignored_argument_may_differ_and_no_other) {
  watch(0, "--update", "solver --seed 1 --log=a 512");
  const std::string flags = "--ignore-argument '--seed *' --ignore-argument '--log=*'";
  watch(0, flags, "solver --seed 2 --log=b 512");
  watch(3, flags, "solver --seed 2 --log=b 256");
  EXPECT_THAT(watch(2, "--ignore-argument '--sead *'", "solver --seed 2"),
              AllOf(HasSubstr("matches no argument"), Not(HasSubstr("solved"))));
  write("cases/solver.json",
        R"({"version": 2, "command": ["solver", "--seed=4"], "ignore_argument": "--seed=*"})");
  expect_exit(0, "vramledger update && sed -i s/=4/=5/ cases/solver.json && vramledger run");
}

TEST_F(defaults, a_reading_that_is_lost_is_no_pass_and_an_update_keeps_its_limits) {
  play(with_array(mib), 0, "--update");
  variables_["STAND_IN_FAULT"] = "host_pids";
  play(with_array(mib), 3);
  EXPECT_THAT(play(with_array(64 * mib), 0, "--update"), HasSubstr("kept: the limits of measured"));
  variables_.erase("STAND_IN_FAULT");
  play(with_array(64 * mib), 0, "--strict");
  play("hold 0 0x800000\n" + with_array(64 * mib), 1);
}

TEST_F(defaults, a_driver_that_does_not_start_is_not_a_machine_without_a_gpu) {
  write_heat();
  expect_exit(0, "vramledger update --device model");
  EXPECT_THAT(expect_exit(3, "STAND_IN_FAULT=no_start vramledger run"), HasSubstr("cuInit failed"));
  expect_exit(0, "STAND_IN_GPUS=0 vramledger run");
  expect_exit(3, "STAND_IN_GPUS=0 vramledger run --strict");
}

TEST_F(defaults, a_child_that_has_lost_our_variable_is_noticed) {
  write("wait.py", "import ctypes, time\nctypes.CDLL('libcuda.so.1').cuInit(0)\ntime.sleep(1.5)\n");
  if (shell("python3 -c \"import ctypes; ctypes.CDLL('libcuda.so.1')\"").code != 0)
    GTEST_SKIP() << "no Python can load the stand-in";
  write("job.sh", "solver; $CLEAR python3 wait.py\n");
  watch(0, "--update", "sh job.sh");
  variables_["CLEAR"] = "env -u CUDA_INJECTION64_PATH -u NVTX_INJECTION64_PATH -u PYTHONPATH";
  EXPECT_THAT(watch(3, "", "sh job.sh"), HasSubstr("loaded CUDA without CUDA_INJECTION64_PATH"));
}

TEST_F(defaults, a_refused_request_fails_at_its_line_though_the_program_goes_on) {
  play(with_array(mib), 0, "--update");
  play("cuMemAlloc_v2 2 0xc 0x2000 0x4000000000\n" + with_array(mib), 1);
  EXPECT_THAT(finding_of(result(), "refused")["message"].get<std::string>(), HasSubstr("256 GiB"));
  EXPECT_FALSE(finding_of(result(), "refused")["suspects"].empty());
}

TEST_F(defaults, a_context_on_a_second_card_fails_and_the_first_keeps_its_baseline) {
  variables_["STAND_IN_GPUS"] = "2";
  play(with_array(mib), 0, "--update");
  EXPECT_THAT(play(with_array(mib) + second_card, 1),
              AllOf(HasSubstr("PASS  it[gpu=0]"), HasSubstr("this context is new")));
}

TEST_F(defaults, a_plain_update_keeps_the_spread_and_says_so) {
  write("job.sh",
        "echo >> count; SOLVER_EXTRA=$((MORE + $(wc -l < count) % 3 * 1000000)) solver\n");
  watch(0, "--update --runs 3", "sh job.sh");
  variables_["MORE"] = "50000000";
  watch(1, "", "sh job.sh");
  expect_exit(0, "echo >> count");
  EXPECT_THAT(watch(0, "--update", "sh job.sh"), HasSubstr("kept: the spread"));
  for (int again = 0; again < 3; ++again) watch(0, "", "sh job.sh");
}

TEST_F(defaults, each_of_several_runs_gets_the_input_or_the_report_says_that_it_did_not) {
  write("deck", "40\n");
  const std::string command =
      "vramledger exec --name it --update --runs 3 -- sh -c 'read n && solver'";
  expect_exit(0, command + " < deck");
  EXPECT_THAT(expect_exit(1, "cat deck | " + command), HasSubstr("only the first run had that"));
}

TEST_F(defaults, a_mended_leak_pays_for_none_in_the_driver) {
  play(steps_of("push halo\ncuMemAlloc_v2 0 0xc #0000000 0x800000\npop\n"), 0,
       "--step step --update --accept-debt");
  const std::string swapped = steps_of("push io\nhold 0 0x800000\npop\n");
  play(swapped, 1, "--step step");
  EXPECT_EQ(finding_of(result(), "growth", "measured")["range"], "step/io");
  play(swapped, 1, "--step step --update");
  EXPECT_THAT(play(steps_of(""), 0, "--step step --update"), HasSubstr("no longer debt: growth"));
}

TEST_F(defaults, streams_behind_a_rise_of_measured_are_counted_at_their_line) {
  play("", 0, "--update --no-step");
  std::string calls;
  for (int stream = 1; stream <= 20; ++stream)
    calls += fmt::format("cuStreamCreate 0 0xc {}\nhold 0 0x100000\n", stream);
  EXPECT_THAT(play(calls, 1, "--no-step"), HasSubstr("20 streams at most (baseline 0)"));
}

TEST_F(defaults, a_line_that_once_freed_many_blocks_may_not_leave_its_last) {
  const auto freeing = [](int last) {
    std::string calls;
    for (int step = 1; step <= 40; ++step) {
      calls += fmt::format("cuMemAlloc_v2 0 0xc {} 0x100000\nlaunch solve\n", step * mib);
      if (step <= last) calls += fmt::format("cuMemFree_v2 0 0xc {}\n", step * mib);
    }
    return calls;
  };
  play(freeing(40), 0, "--update");
  play(freeing(39), 1);
  EXPECT_EQ(finding_of(result(), "left")["value"], mib);
}

TEST_F(defaults, a_baseline_of_a_newer_format_says_to_upgrade) {
  play(with_array(mib), 0, "--update");
  expect_exit(0, R"(sed -i 's/"version": 2/"version": 3, "more": 1/' baselines/*/it.json)");
  EXPECT_THAT(play(with_array(mib), 2), HasSubstr("Upgrade vramledger"));
}

TEST(outlook, of_a_tiny_leak_counts_what_the_driver_takes_for_a_block) {
  const judgement leaking =
      judged(measured(R"({"step": [{"op": "alloc", "name": "h", "bytes": 4, "another": true}]})"));
  EXPECT_THAT(leaking.findings.at(0).message, HasSubstr("after about 165 million steps"));
}

}  // namespace
}  // namespace vramledger::test
