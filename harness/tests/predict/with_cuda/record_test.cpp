// `record`, and `run` on its cases, as a user has them.
#include "support/model_run.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;

class record_command : public sandbox {
 protected:
  record_command() { use_stand_in(); }

  std::string record(int code, const std::string& rest = "-- waves {n}",
                     const std::string& sizes = "64..512") const {
    return expect_exit(code, "vramledger record --name waves --param n=" + sizes + " " + rest);
  }

  void add_keys(const std::string& keys) const {
    write(file_, replaced(read(file_), "\"version\": 1,", "\"version\": 1,\n  " + keys + ","));
  }

  const std::string file_ = "cases/waves.json";
};

TEST_F(record_command, writes_a_case_that_follows_its_program_through_a_new_field) {
  const std::string printed = record(0);
  EXPECT_THAT(printed, AllOf(HasSubstr("waves: run 7 of 7 at n = 64\n"),
                             HasSubstr("new  cases/waves.json  (2 arrays, all exact"),
                             Not(HasSubstr("cells:"))));
  const json written = read_json(file_);
  EXPECT_EQ(written["setup"][0], json::parse(R"({"op": "overhead", "bytes": "200 MiB"})"));
  EXPECT_EQ(written["setup"][1]["name"], "height");
  EXPECT_EQ(written["setup"][1]["bytes"], "8 * (n + 2) * (n + 2)");
  add_keys(R"("fits": {"param": "n", "memory": "80GB"} /* production */)");
  expect_exit(0, "vramledger update --device model");
  EXPECT_THAT(expect_exit(0, "vramledger run --device cuda --strict"),
              HasSubstr("the program matches the case at n = 512"));
  EXPECT_THAT(expect_exit(0, "vramledger record cases"), HasSubstr("unchanged  cases/waves.json"));

  variables_["WAVES"] = "salt";
  EXPECT_THAT(expect_exit(0, "vramledger run --device model"), HasSubstr("checked only on a GPU"));
  EXPECT_THAT(expect_exit(1, "GITHUB_ACTIONS=true vramledger run --json result.json"),
              AllOf(HasSubstr("stale   the program, run at n = 512,"),
                    HasSubstr("salt   2 MiB at most, and none in the case   " +
                              leaking_line_of("waves.cpp")),
                    HasSubstr("vramledger record cases/waves.json"), HasSubstr("::error file=")));
  const auto baselines = snapshot("baselines");
  EXPECT_THAT(expect_exit(1, "vramledger update"), HasSubstr("Record it again first"));
  EXPECT_THAT(expect_exit(1, "vramledger update --from result.json"),
              HasSubstr("Record it again first"));
  EXPECT_EQ(snapshot("baselines"), baselines);

  const std::string change = "waves: the largest n that fits an 80 GB card falls from 56,";
  const std::string field = "+ salt   8 * n * n   24.1";
  EXPECT_THAT(expect_exit(0, "vramledger record cases/waves.json"),
              AllOf(HasSubstr(change), HasSubstr(field)));
  EXPECT_THAT(read(file_), HasSubstr("/* production */"));
  EXPECT_THAT(expect_exit(1, "vramledger run"),
              AllOf(HasSubstr(change), HasSubstr(field), Not(HasSubstr("stale"))));
  expect_exit(0, "vramledger update && vramledger run --strict");
}

TEST_F(record_command, predicts_what_exec_measures_at_a_larger_size) {
  record(0);
  expect_exit(3, "STAND_IN_MIB=8000 vramledger exec --name big --json result.json -- waves 9001");
  const json measured = result()["gauges"];
  expect_exit(3, "vramledger run --device model --set n=9001 --json result.json");
  EXPECT_EQ(result()["gauges"]["allocated"]["peak"], measured["allocated"]["peak"]);
  EXPECT_EQ(result()["gauges"]["measured"]["peak"], measured["measured"]["peak"]);
}

TEST_F(record_command, is_stale_when_the_driver_holds_more_on_the_same_kind_of_card) {
  record(0, "-- waves {n}", "64,128,200,512");
  expect_exit(0, "vramledger update");
  EXPECT_THAT(expect_exit(1, "WAVES=stack vramledger run"),
              HasSubstr("kernel stacks, modules, streams   900 MiB, which is 200 MiB more"));
  write(file_, replaced(read(file_), "\"stand-in\"", "\"another-card\""));
  expect_exit(0, "WAVES=stack vramledger run");
}

TEST_F(record_command, judges_a_budget_at_a_size_that_the_gpu_could_not_hold) {
  record(0);
  add_keys(R"("budget": "141GB")");
  expect_exit(
      0, "vramledger update --set n=70000 && vramledger run --set n=70000 --device cuda --strict");
  EXPECT_THAT(expect_exit(1, "vramledger run --set n=80000 --device cuda"),
              HasSubstr("over the budget"));
}

TEST_F(record_command, never_passes_a_case_whose_program_did_not_run) {
  record(0, "-- waves {n}", "65..513");
  expect_exit(0, "vramledger update");
  EXPECT_THAT(expect_exit(3, "WAVES=even vramledger run"),
              AllOf(HasSubstr("could not be compared with its program"),
                    HasSubstr("the cells must be even")));
  expect_exit(3, "STAND_IN_GPUS=0 vramledger run --device cuda");
  expect_exit(3, "STAND_IN_GPUS=0 vramledger run --strict");
  expect_exit(0, "STAND_IN_GPUS=0 vramledger run");
}

TEST_F(record_command, writes_a_deck_for_each_run_and_leaves_the_folder_as_it_was) {
  write("run/deck {x}.template", "{n} cells, {other} braces\r\n");
  write("run/waves.in", "77");
  write("run/results/log", "of the user's own run");
  write("tables/opacity", "1");
  write("run/go",
        "#!/bin/sh -e\ncd \"$(dirname \"$(realpath \"$0\")\")\"\n"
        "cat ../tables/opacity >results/log; touch new; waves");
  expect_exit(0, "chmod +x run/go");
  const auto before = snapshot("run");
  record(0,
         "--cwd run --template 'deck {x}.template:waves.in' --template 'deck {x}.template:copy.in' "
         "-- ./go");
  EXPECT_EQ(snapshot("run"), before);
  EXPECT_THAT(expect_exit(3, "cd / && vramledger run " + path(file_).string()),
              HasSubstr("the program matches the case"));
  EXPECT_EQ(snapshot("run"), before);
}

TEST_F(record_command, gives_the_program_its_own_deck_by_each_kind_of_path) {
  write("run/deck", "{n}");
  write("decks/small/waves.in", "77");
  expect_exit(0, "ln -s $PWD/decks/small run/linked && ln -s ../decks/small/waves.in run/alias");
  const auto before = snapshot("decks");
  const std::string deck = path("decks/small/waves.in");
  const std::string read_from = " -- sh -c 'waves $(cat $0)' ";
  variables_["DECK"] = deck;
  const std::vector<std::string> ways{
      "linked/waves.in" + read_from + "linked/waves.in",
      "linked/waves.in" + read_from + deck,
      "../decks/small/waves.in" + read_from + "alias",
      deck + read_from + "linked/waves.in",
      "new/folder/waves.in" + read_from + "$PWD/run/new/folder/waves.in",
      deck + " -- sh -c 'waves $(cat $DECK)'",
      deck + " -- sh -c \"cd $PWD/decks/small; waves\""};
  for (const std::string& words : ways) {
    record(0, "--force --cwd run --template deck:" + words, "64,100,200,300");
    EXPECT_THAT(read(file_), HasSubstr("8 * (n + 2) * (n + 2)")) << words;
  }
  write("run/fixed", "waves $(cat " + deck + ")");
  EXPECT_THAT(record(2, "--force --cwd run --template deck:" + deck + " -- sh fixed"),
              HasSubstr("did not read the waves.in that was written for it"));
  EXPECT_EQ(snapshot("decks"), before);
  EXPECT_FALSE(exists(path("run/new")));
}

// The program itself stands in for whoever works in the folder while it runs.
TEST_F(record_command, loses_no_deck_to_an_edit_a_second_run_or_a_kill) {
  write("deck", "{n}");
  write("waves.in", "77");
  write("go",
        "[ -z \"$MEANWHILE\" ] || (cd " + path(".").string() + "; . ./meanwhile) || exit\nwaves");
  write("meanwhile", "echo edit >>waves.in");
  expect_exit(0,
              "MEANWHILE=1 vramledger record --name waves --param n=64,100,200,300 --template "
              "deck:waves.in -- sh go");
  const std::string edited = "77" + repeated("edit\n", 4);
  EXPECT_EQ(read("waves.in"), edited);

  expect_exit(0, "mkdir scratch && TMPDIR=$PWD/scratch vramledger update");
  EXPECT_TRUE(is_empty(path("scratch")));
  // Each waits until the other's program has started too.
  write("meanwhile",
        "cp waves.in seen.$$\n"
        "timeout 60 sh -c 'until [ $(ls seen.* | wc -l) = 2 ]; do sleep 0.02; done'");
  const std::string job = "MEANWHILE=1 TMPDIR=$PWD/scratch vramledger run --device cuda --strict";
  expect_exit(0, job + " & " + job + " && wait $!");
  EXPECT_EQ(shell("cat seen.*").out, edited + edited);

  write("meanwhile", "kill -KILL $PPID");
  expect_exit(137, job + "; exit $?");
  EXPECT_EQ(read("waves.in"), edited);
  expect_exit(0, "vramledger run --device cuda --strict");
}

TEST_F(record_command, carries_the_codes_own_estimate) {
  variables_["WAVES"] = "count";
  record(0);
  EXPECT_EQ(read_json(file_)["counted"], json::parse(R"~({"fields": "8 * (n + 2) * (n + 2)"})~"));
  EXPECT_THAT(expect_exit(1, "WAVES=recount vramledger run"),
              HasSubstr("fields   counted as 4.03 MiB, and in the case as 2.02 MiB"));
}

TEST_F(record_command, has_the_blocks_of_a_pool_in_place_of_its_memory) {
  variables_["WAVES"] = "pool";
  record(0);
  EXPECT_THAT(read(file_),
              AllOf(HasSubstr(R"("bytes": "4 * n", "kind": "pooled")"), Not(HasSubstr("(n + 2)"))));
  EXPECT_THAT(expect_exit(0, "vramledger fit cases/waves.json --param n"),
              HasSubstr("10% more than its live blocks"));
  EXPECT_THAT(expect_exit(2, "HYDRO=arena vramledger record --name hydro -- hydro"),
              HasSubstr("--opaque-pool AMReX"));
  EXPECT_THAT(
      expect_exit(0, "HYDRO=arena vramledger record --name hydro --opaque-pool amrex -- hydro"),
      HasSubstr("approximate"));
}

TEST_F(record_command, takes_the_rank_with_the_highest_peak) {
  if (shell("command -v mpirun").code != 0) GTEST_SKIP() << "there is no mpirun";
  EXPECT_THAT(
      expect_exit(0, "vramledger record --name waves -- mpirun --oversubscribe -n 3 waves 98"),
      HasSubstr("this is rank 1"));
  EXPECT_EQ(read_json(file_)["setup"][1]["bytes"], 2 * 8 * 100 * 100);
}

TEST_F(record_command, refuses_bad_input_and_writes_nothing) {
  write("deck", "no slot");
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"--param n=64..512 --env WAVES=even -- waves {n}",
       "  | the cells must be even\nvramledger: w at n = "},
      {"--param n=64..512 -- no-such-program {n}", "could not start"},
      {"--param n=64..512 -- echo {n}", "no process made a context"},
      {"--param n=64..512 -- waves 64", "the program is never given it"},
      {"--param n=10..20 -- waves 64 {n}", "the param \"n\" changes nothing: no array's size"},
      {"--param n=64,128 -- waves {n}", "too few sizes"},
      {"--param n=512..64 -- waves {n}", "this is no range"},
      {"--param n -- waves {n}", "there are no sizes"},
      {"--param n=a,b,c -- waves {n}", "undefined name"},
      {"--param step=1..9 -- waves {step}", "cannot name a param"},
      {"--param a=1..9 --param b=1..9 --param c=1..9 --param d=1..9 -- waves", "more than 3"},
      {"--template deck -- waves 64", "is not two paths"},
      {"--template missing:waves.in -- waves", "missing: cannot be read"},
      {"--template deck:./deck -- waves 64", "this is the template itself"},
      {"--output deck/case.json -- waves 64", "is not a folder"},
      {"--output deck -- waves 64", "Recording would lose that file"},
      {"--device model -- waves 64", "the model cannot run a program"},
      {"", "there is nothing to record"}};
  const auto before = snapshot(".");
  for (const auto& [words, message] : refusals) {
    EXPECT_THAT(expect_exit(2, "vramledger record --name w " + words), HasSubstr(message));
    EXPECT_EQ(snapshot("."), before) << words;
  }
  record(0, "--env WAVES=even -- waves {n}", "64..512:2");
}

TEST_F(record_command, keeps_fit_to_the_stride_that_was_recorded) {
  const auto largest_after_recording = [&](const std::string& sizes) {
    record(0, "--force -- waves {n}", sizes);
    expect_exit(0, "vramledger fit cases/waves.json --param n >largest");
    return std::stoll(read("largest"));
  };
  const std::int64_t of_any = largest_after_recording("64..512");
  const std::int64_t past_a_stride = (of_any - 70) % 32;
  ASSERT_NE(past_a_stride, 0);
  EXPECT_EQ(largest_after_recording("70..512:32"), of_any - past_a_stride);
}

TEST_F(record_command, keeps_a_file_with_edits_unless_forced) {
  record(0);
  const std::string recorded = read(file_);
  const std::string edited = replaced(recorded, "\"height\"", "\"depth\"");
  write(file_, edited);
  EXPECT_THAT(expect_exit(2, "vramledger record cases"),
              AllOf(HasSubstr("the edits would be lost"), Not(HasSubstr("run 1"))));
  record(2);
  expect_exit(0, "vramledger record cases/waves.json --output cases/again.json");
  EXPECT_EQ(read("cases/again.json"), recorded);
  EXPECT_EQ(read(file_), edited);
  expect_exit(0, "vramledger record cases/waves.json --force");
  EXPECT_EQ(read(file_), recorded);

  write_heat();
  EXPECT_THAT(record(2, "--output cases/heat.json -- waves {n}"),
              HasSubstr("was not recorded, and would be lost"));
  EXPECT_THAT(expect_exit(2, "vramledger record cases/heat.json"),
              HasSubstr("this case was not recorded"));
}

TEST_F(record_command, refuses_a_trace_past_its_limit_of_events) {
  EXPECT_THAT(expect_exit(2, "vramledger record --name long --no-step --env WAVES=busy -- waves 1"),
              HasSubstr("passed the limit of 2000000 events. Run fewer steps"));
  EXPECT_FALSE(exists(path("cases")));
}

}  // namespace
}  // namespace vramledger::test
