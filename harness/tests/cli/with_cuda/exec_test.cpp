#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;

// These need neither a GPU nor the stand-in.
using exec = sandbox;

std::map<std::string, int> calls_in(const json& entry) {
  std::map<std::string, int> calls;
  for (const json& range : entry["ranges"]) calls[range["path"]] = range["calls"];
  return calls;
}

TEST_F(exec, sees_every_form_of_nvtx_range) {
  expect_exit(3, "vramledger exec --name it --step 'iteration *' --json result.json -- nvtx_forms");
  const std::map<std::string, int> expected{{"scoped", 1},
                                            {"scoped/wide \u00e9\u4e16\U0001f600", 1},
                                            {"scoped/registered", 1},
                                            {"scoped/registered/default-domain", 1},
                                            {"scoped/default-domain", 0},
                                            {"scoped/default-domain/after", 1},
                                            {"scoped/(unnamed)", 1},
                                            {"started", 1},
                                            {"started/inside", 1},
                                            {"outside", 1},
                                            {"frame", 12},
                                            {"iteration *", 20}};
  EXPECT_EQ(calls_in(result()), expected);
  EXPECT_EQ(result()["steps"], 20);
  expect_exit(3, "vramledger exec --name it --step frame --json result.json -- nvtx_forms");
  EXPECT_EQ(result()["steps"], 12);
}

TEST_F(exec, sees_the_ranges_of_the_payload_extension) {
  if (!exists(program_folder / "nvtx_payloads"))
    GTEST_SKIP() << "the toolkit's NVTX has no payloads";
  EXPECT_THAT(expect_exit(3, "vramledger exec --name it --json result.json -- nvtx_payloads"),
              HasSubstr("no process made a context"));
  const std::map<std::string, int> expected{
      {"ncclCommInitAll", 1},   {"after-pop", 1}, {"pointed-to", 1},
      {"pointed-to/inside", 1}, {"embedded", 1},  {"embedded/inside", 1},
      {"registered", 1},        {"by-schema", 1}, {"last", 1}};
  EXPECT_EQ(calls_in(result()), expected);
}

TEST_F(exec, sees_the_legacy_nvtx_library) {
  const std::string found =
      shell("ls " VRAMLEDGER_CUDA_LIBRARY_FOLDER "/lib{nvtx3interop,nvToolsExt}.so.1").out;
  if (found.empty()) GTEST_SKIP() << "the toolkit has no NVTX library";
  expect_exit(3, "vramledger exec --name it --json result.json -- nvtx_forms " +
                     found.substr(0, found.find('\n')));
  EXPECT_THAT(calls_in(result()), testing::IsSupersetOf({testing::Pair("legacy", 1),
                                                         testing::Pair("legacy/from-headers", 1)}));
}

TEST_F(exec, a_scripts_phases_and_ranges_are_nvtx_ranges) {
  write_heat();
  expect_exit(3, "vramledger exec --name it --json result.json -- vramledger run");
  EXPECT_EQ(
      calls_in(result()),
      (std::map<std::string, int>{
          {"setup", 1}, {"step", 40}, {"step/diffuse", 40}, {"step/halo", 40}, {"teardown", 1}}));
}

TEST_F(exec, input_output_and_arguments_pass_through_and_no_cuda_is_no_pass) {
  const outcome ran = shell(
      R"(mkdir sub; echo in | vramledger exec --name it --env A=b --cwd sub -- sh -c 'cat; echo "$A $1 ${PWD##*/}"; echo e >&2' - '[x,y]')");
  EXPECT_EQ(ran.code, 3);
  EXPECT_EQ(ran.out, "in\nb [x,y] sub\n");
  EXPECT_THAT(ran.err, AllOf(testing::StartsWith("e\n"), HasSubstr("never attached")));
  expect_exit(1, "vramledger exec --name it --update -- true");
  EXPECT_THAT(expect_exit(3, "vramledger exec --name it -- ./absent"),
              HasSubstr("could not start"));
  expect_exit(77,
              "vramledger exec --name it --skip-without-gpu -- touch ran; status=$?; test ! -e ran "
              "&& exit $status");
}

TEST_F(exec, signals_pass_through) {
  write("program.sh",
        "trap 'echo got it; exit 0' TERM; touch ready; while :; do sleep 0.01; done\n");
  EXPECT_THAT(expect_exit(3,
                          "vramledger exec --name it -- sh program.sh & until [ -e ready ]; do "
                          "sleep 0.01; done; kill $!; wait $!"),
              HasSubstr("got it"));
}

TEST_F(exec, a_time_out_ends_the_children_too) {
  EXPECT_THAT(expect_exit(3,
                          "vramledger exec --name it --timeout 1 -- sh -c 'setsid sleep 100 & echo "
                          "$! > child; wait'"),
              HasSubstr("timed out"));
  expect_exit(1, "kill -0 $(cat child)");
}

TEST_F(exec, taken_injection_variables_are_not_overwritten) {
  for (const std::string variable : {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"}) {
    EXPECT_THAT(expect_exit(3, variable + "=/other.so vramledger exec --name it -- true"),
                HasSubstr(variable + " is already set"));
  }
}

class watched : public sandbox {
 protected:
  watched() {
    use_stand_in();
    variables_["STAND_IN_GPUS"] = "2";
  }

  std::string watch(int code, const std::string& flags, const std::string& program) const {
    return expect_exit(code, "vramledger exec --name solver --step TIMESTEP --json result.json " +
                                 flags + " -- " + program);
  }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all;
    const json entries = read_json("result.json")["cases"];
    for (const json& entry : entries) all.push_back(entry["name"]);
    return all;
  }
};

TEST_F(watched, a_leak_is_named_by_range_function_and_line) {
  watch(0, "--update", "solver");
  watch(0, "--strict", "solver");
  EXPECT_EQ(result()["gauges"]["allocated"]["left"],
            0);  // though a static destructor frees the state
  const std::string report = watch(1, "", "solver leak");
  EXPECT_THAT(report,
              HasSubstr("TIMESTEP/halo   " + leaking_line_of("solver.cpp") +
                        "   40 blocks live, 160 KiB   check(cuMemAlloc(&received, 4096));"));
  EXPECT_THAT(
      finding_of(result(), "growth")["suspects"][0]["place"].get<std::string>(),
      testing::StartsWith("exchange_halo (" + leaking_line_of("solver.cpp") + ") from solve"));
  expect_exit(0, report.substr(report.rfind("vramledger update")));
  watch(0, "", "solver leak");
}

TEST_F(watched, threads_with_no_range_take_the_stepping_threads_path) {
  watch(3, "", "solver threads");
  watch(1, "", "solver threads leak");
  EXPECT_EQ(finding_of(result(), "growth")["range"], "TIMESTEP");
  EXPECT_EQ(finding_of(result(), "growth")["value"], 4 * 512);
}

TEST_F(watched, each_process_and_card_has_an_entry_and_the_set_is_part_of_the_workload) {
  watch(0, "--update", "solver fork second-gpu");
  EXPECT_THAT(names(), testing::ElementsAre(
                           "solver[process=solver.1,gpu=0]", "solver[process=solver.1,gpu=1]",
                           "solver[process=solver.2,gpu=0]", "solver[process=solver.2,gpu=1]"));
  const json entries = read_json("result.json")["cases"];
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const bool is_first_card = index % 2 == 0;
    const json& allocated = entries[index]["gauges"]["allocated"];
    EXPECT_EQ(allocated["peak"], (is_first_card ? 8 << 20 : 0) + 8192) << index;
    EXPECT_EQ(allocated["left"], is_first_card ? 0 : 4096) << index;
    EXPECT_EQ(range_of(entries[index], "TIMESTEP/halo")["peak"], is_first_card ? 8192 : 0) << index;
    EXPECT_EQ(range_of(entries[index], "halo")["peak"], is_first_card ? 0 : 8192) << index;
  }
  watch(0, "--ignore-argument '*'", "sh -c 'solver second-gpu; solver second-gpu'");
  watch(0, "--update", "sh -c 'solver; solver; solver'");
  EXPECT_THAT(watch(3, "", "solver fork"), HasSubstr("the workload changed (processes"));
}

TEST_F(watched, suppressed_blocks_are_left_out_and_shown) {
  for (const std::string pattern :
       {"range:halo", "function:exchange_*", "library:solver", "halo"}) {
    watch(0, "--update --suppress '" + pattern + "'", "solver");
    EXPECT_THAT(watch(0, "--ignore-argument leak --suppress '" + pattern + "'", "solver leak"),
                HasSubstr("160 KiB left"))
        << pattern;
  }
  for (const std::string pattern : {"range:hal", "function:halo", "library:libm"}) {
    watch(0, "--update --suppress " + pattern, "solver");
    watch(1, "--suppress " + pattern, "solver leak");
  }
}

TEST_F(watched, untidy_programs_get_a_spread_or_a_tolerance) {
  const std::string varying = "sh -c 'printf 1 >> count; SOLVER_EXTRA=$(cat count) solver'";
  watch(0, "--update --runs 3 --ignore-argument '*'", varying);  // 1, 11 and 111 bytes more
  watch(0, "--tolerance 0", "env SOLVER_EXTRA=221 solver");
  watch(1, "--tolerance 0", "env SOLVER_EXTRA=222 solver");
  watch(0, "--tolerance allocated=1%", "env SOLVER_EXTRA=50000 solver");
  watch(1, "--budget 500MiB", "solver");
}

TEST_F(watched, running_out_of_memory_shows_what_was_live) {
  EXPECT_THAT(
      watch(3, "", "solver leak oom"),
      AllOf(HasSubstr("ran out of memory for 1 TiB"),
            HasSubstr("TIMESTEP/halo   " + leaking_line_of("solver.cpp") + "   21 blocks")));
}

TEST_F(watched, what_keeps_the_watcher_from_measuring_is_said_and_the_program_still_runs) {
  watch(0, "--update", "solver");
  EXPECT_THAT(watch(3, "", "env STAND_IN_FAULT=rival_tool solver"),
              AllOf(HasSubstr("solved"), HasSubstr("another CUPTI tool")));
  EXPECT_THAT(watch(3, "", "sh -c 'ulimit -f 100; solver'"),
              AllOf(HasSubstr("solved"), HasSubstr("events were lost")));
  for (const std::string fault : {"host_pids", "stranger"}) {
    EXPECT_THAT(watch(3, "--ignore-argument '*'", "env STAND_IN_FAULT=" + fault + " solver"),
                HasSubstr("measured is not gated"));
    EXPECT_EQ(result()["gauges"]["measured"]["peak"], nullptr) << fault;
  }
  variables_["STAND_IN_FAULT"] = "neighbour";
  watch(0, "--strict", "solver");
}

TEST_F(watched, takes_none_of_the_cards_memory_itself) {
  const std::string alone = shell("logs_memory").err;
  EXPECT_THAT(alone, HasSubstr("in use of"));
  EXPECT_THAT(
      expect_exit(0, "vramledger exec --name it --update --json result.json -- logs_memory"),
      HasSubstr(alone));
  EXPECT_EQ(result()["gauges"]["allocated"]["peak"], 2 << 20);  // nor does the log's probe count
  EXPECT_EQ(result()["gauges"]["measured"]["peak"], 2 << 20);
}

TEST_F(watched, a_baseline_of_the_first_release_still_judges_its_program) {
  expect_exit(0, "cp -r $SOURCE/harness/tests/fixtures/version-1/baselines .");
  EXPECT_THAT(watch(0, "--strict", "solver"), Not(HasSubstr("no figures")));
  watch(1, "", "solver leak");
}

TEST_F(watched, a_case_file_does_the_same_and_prune_spares_what_exec_stored) {
  write(
      "cases/job.json",
      R"({"params": {"extra": 0}, "command": ["sh", "./job.sh"], "env": {"SOLVER_EXTRA": "{extra}"},
    "step_range": "TIMESTEP", "counted": "8 MiB + extra", "suppress": [{"library": "libnothing"}]})");
  write("cases/job.sh", "exec solver $MODE\n");
  watch(0, "--update", "solver");
  expect_exit(
      0,
      "vramledger update --set extra=5 --prune && vramledger run --set extra=5 --json result.json");
  EXPECT_EQ(result()["gauges"]["allocated"]["setup"], (8 << 20) + 5);
  expect_exit(1, "MODE=leak vramledger run --set extra=5");
  watch(0, "", "solver");
}

class mpi_job : public watched {
 protected:
  void SetUp() override {
    if (shell("command -v mpirun").code != 0) GTEST_SKIP() << "there is no mpirun";
  }

  const std::string mpirun_ = "mpirun --oversubscribe -n 4 ";
};

TEST_F(mpi_job, each_rank_is_gated_whichever_launcher_is_outside) {
  watch(0, "--update", mpirun_ + "solver");
  EXPECT_THAT(watch(1, "--ignore-argument 'rank-leaks=*'", mpirun_ + "solver rank-leaks=2"),
              AllOf(HasSubstr("FAIL  solver[rank=2]"), HasSubstr("3 passed, 1 failed")));

  expect_exit(0, mpirun_ + "vramledger exec --name solver --step TIMESTEP --strict -- solver");
  watch(3, "--strict", mpirun_ + "solver other");

  // mpirun ends a job at its first failure, which would cut the other ranks' results off.
  write("rank.sh",
        "vramledger exec --name solver --step TIMESTEP --json 'ranks/{rank}.json' -- solver "
        "rank-leaks=3; true\n");
  expect_exit(0, mpirun_ + "sh rank.sh");
  EXPECT_THAT(expect_exit(1, "vramledger report ranks --json merged.json"),
              HasSubstr("worst is rank 3 (fail, peak 8.16 MiB); imbalance 1.01"));
  EXPECT_EQ(read_json("merged.json")["jobs"][0]["worst_rank"], 3);
  EXPECT_THAT(expect_exit(3, "vramledger report ranks/[012].json"),
              HasSubstr("rank 3 of 4 is missing"));
  expect_exit(0, "vramledger update --from ranks --accept-debt && " + mpirun_ +
                     "sh rank.sh && vramledger report ranks");
  EXPECT_THAT(expect_exit(3, "vramledger report ranks ranks/1.json"),
              HasSubstr("rank 1 is repeated"));
}

TEST_F(mpi_job, a_rank_that_never_attaches_or_another_size_is_unknown) {
  watch(0, "--update", mpirun_ + "solver");
  EXPECT_THAT(watch(3, "", mpirun_ + "sh -c '[ $OMPI_COMM_WORLD_RANK = 1 ] || solver'"),
              HasSubstr("rank 1 of 4 is missing"));
  EXPECT_THAT(watch(3, "", "mpirun --oversubscribe -n 2 solver"), HasSubstr("ranks 4 -> 2"));
}

}  // namespace
}  // namespace vramledger::test
