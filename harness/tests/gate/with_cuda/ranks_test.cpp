// Jobs in which a rank uses no GPU, and ranks that write to one report.

#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;

class three_ranks : public sandbox {
 protected:
  three_ranks() {
    use_stand_in();
    // It stands for mpirun. ORDER says which ranks start, and with AND=& they run side by side.
    write("launch", R"(for r in ${ORDER:-0 1 2}; do
  export OMPI_COMM_WORLD_RANK=$r OMPI_COMM_WORLD_SIZE=${SIZE:-3}
  eval '{ "$@"; echo $? >status$r; }' "$AND"
done; wait)");
    write("rank", R"(case " $IDLE " in *" $OMPI_COMM_WORLD_RANK "*) exit ${STATUS:-0} ;; esac
[ "$LEAKS" != $OMPI_COMM_WORLD_RANK ] || exec solver leak
exec solver)");
  }

  [[nodiscard]] std::string outside(const std::string& flags = "") const {
    return exec_ + flags + " -- sh launch sh rank";
  }
  [[nodiscard]] std::string inside(const std::string& flags) const {
    return "sh launch " + exec_ + flags + " -- sh rank";
  }
  [[nodiscard]] std::string statuses() const { return shell("cat status? | tr -d '\\n'").out; }

  const std::string exec_ = " vramledger exec --name solver --step TIMESTEP --strict ";
  const std::string each_ = "--json 'ranks/{rank}.json'";
};

TEST_F(three_ranks, one_without_a_gpu_is_named_once_from_outside) {
  variables_["IDLE"] = "2";
  EXPECT_THAT(expect_exit(1, outside("--update")), HasSubstr("with --ranks-without-gpu"));
  expect_exit(1, outside("--update --ranks-without-gpu 1"));
  EXPECT_FALSE(exists(path("baselines/stand-in")));
  expect_exit(0, outside("--update --runs 2 --ranks-without-gpu 2"));
  EXPECT_THAT(expect_exit(0, outside("--json result.json")),
              HasSubstr("solver[rank=2]  not measured: this rank is meant to use no GPU"));
  EXPECT_EQ(read_json("result.json")["jobs"][0]["ranks"], 3);
  EXPECT_EQ(read_json("result.json")["jobs"][0]["imbalance"], 1);
  expect_exit(0, "vramledger report result.json --html r.html --markdown r.md --junit r.xml");
  expect_exit(0, "vramledger update --from result.json && vramledger history");
  EXPECT_THAT(expect_exit(0, outside("--update")), HasSubstr("0 baselines written, 3 unchanged"));
  expect_exit(1, "LEAKS=1" + outside());
  expect_exit(0, inside(""));
  EXPECT_EQ(statuses(), "000");
}

TEST_F(three_ranks, one_without_a_gpu_is_named_once_from_inside) {
  variables_["IDLE"] = "0";
  expect_exit(0, inside(each_));
  expect_exit(3, "vramledger report ranks");
  EXPECT_THAT(expect_exit(1, "vramledger update --from ranks"), HasSubstr("--ranks-without-gpu=0"));
  expect_exit(0, "vramledger update --from ranks --ranks-without-gpu=0");
  expect_exit(0, inside(each_) + " && vramledger report ranks");
  EXPECT_EQ(statuses(), "000");
  expect_exit(0, outside());

  // It must still run, and end well.
  expect_exit(3, "vramledger report ranks/[12].json");
  expect_exit(3, "STATUS=1 " + inside(each_) + " && vramledger report ranks");
  EXPECT_EQ(statuses(), "300");
  expect_exit(1, "vramledger update --from ranks --ranks-without-gpu=0");

  write("pasted", advised_in(expect_exit(0, "rm -r baselines; ORDER=0 " + inside(each_))));
  expect_exit(0, "sh pasted && test -e 'baselines/no-gpu/solver[rank=0].json'");
}

TEST_F(three_ranks, one_that_had_a_gpu_never_passes_without) {
  expect_exit(0, "IDLE=2" + outside("--update --ranks-without-gpu 2"));
  const auto before = snapshot("baselines");
  variables_["IDLE"] = "1 2";
  EXPECT_THAT(expect_exit(3, outside()), HasSubstr("rank 1 of 3 is missing"));
  EXPECT_THAT(expect_exit(3, outside("--ranks-without-gpu 1")),
              HasSubstr("delete baselines/stand-in/solver[rank=1].json"));
  expect_exit(1, outside("--update --ranks-without-gpu 1-2"));
  expect_exit(3, inside(each_ + " --ranks-without-gpu 1,2") + " && vramledger report ranks");
  EXPECT_EQ(statuses(), "030");
  expect_exit(1, "vramledger update --from ranks --ranks-without-gpu 1,2");
  EXPECT_EQ(snapshot("baselines"), before);

  // One that takes a GPU is judged like any other from then on.
  variables_["IDLE"] = "";
  EXPECT_THAT(expect_exit(1, outside()), HasSubstr("UNKNOWN  solver[rank=2]"));
  expect_exit(0, outside("--update") + " && test ! -e 'baselines/no-gpu/solver[rank=2].json'");
  expect_exit(3, "IDLE=2" + outside());
}

TEST_F(three_ranks, need_one_with_a_gpu_and_a_job_of_another_size_names_them_again) {
  variables_["IDLE"] = "0 1 2";
  expect_exit(1, outside("--update --ranks-without-gpu 0-2"));
  expect_exit(0, inside("--update --ranks-without-gpu 0-2"));
  EXPECT_EQ(statuses(), "222");
  EXPECT_THAT(
      expect_exit(1, inside(each_) + "; vramledger update --from ranks --ranks-without-gpu 0-2"),
      HasSubstr("no rank used a GPU"));
  for (const std::string wrong : {"two", "3-1", "1-2-3", "0-99999999"})
    expect_exit(2, outside("--ranks-without-gpu " + wrong));

  variables_["IDLE"] = "2";
  expect_exit(0, outside("--update --ranks-without-gpu 2"));
  expect_exit(1, "SIZE=4 ORDER='0 1 2 3'" + outside("--update"));
}

TEST_F(three_ranks, made_into_hundreds_are_all_stored) {
  expect_exit(0, "ORDER=0 SIZE=200 " + inside("--json 'one{rank}.json'"));
  json all = read_json("one0.json");
  for (int rank = 1; rank < 200; ++rank) {
    json entry = all["cases"][0];
    entry["rank"] = rank;
    entry["name"] = "solver[rank=" + std::to_string(rank) + "]";
    all["cases"].push_back(entry);
  }
  write("all.json", all.dump());
  EXPECT_THAT(expect_exit(0, "vramledger update --from all.json"),
              HasSubstr("200 baselines written"));
  EXPECT_EQ(snapshot("baselines").size(), 200U);
  expect_exit(0, "ORDER=199 SIZE=200 " + inside("") + " && test $(cat status199) = 0");
}

TEST_F(three_ranks, that_share_a_report_all_show_in_it) {
  expect_exit(0, outside("--update"));
  const std::string job = inside("--json r.json --junit r.xml --markdown r.md --html r.html");
  for (const std::string how : {"LEAKS=0 ", "LEAKS=2 ", "LEAKS=1 AND='&' "}) {
    expect_exit(1, how + job + " && vramledger report r.json");
    EXPECT_THAT(read("r.xml"), HasSubstr(R"(tests="3" failures="1" errors="0")")) << how;
    EXPECT_THAT(read("r.md"), HasSubstr("2 passed, 1 failed\n")) << how;
    EXPECT_THAT(read("r.html"), HasSubstr("2 passed, 1 failed")) << how;
  }
  expect_exit(0, job + " && vramledger report r.json");
  EXPECT_THAT(read("r.xml"), HasSubstr(R"(tests="3" failures="0" errors="0")"));
}

TEST_F(three_ranks, that_share_a_report_show_one_that_was_killed_and_none_of_another_job) {
  expect_exit(0, outside("--update"));
  expect_exit(0, "VRAMLEDGER_JOB=first " + inside("--json r.json"));
  variables_["VRAMLEDGER_JOB"] = "second";
  expect_exit(0, "TMPDIR=$PWD ORDER=0 sh launch" + exec_ +
                     "--json r.json --junit r.xml -- sh -c 'kill -KILL $PPID'");
  expect_exit(0, "ORDER=1 " + inside("--json r.json --junit r.xml"));
  EXPECT_THAT(read("r.xml"), AllOf(HasSubstr(R"(tests="3" failures="0" errors="2")"),
                                   HasSubstr("only 2 of the job"),
                                   HasSubstr("rank 0 of the job that writes r.xml has not ended")));
  EXPECT_THAT(read("r.json"), Not(HasSubstr("rank=2")));
}

}  // namespace
}  // namespace vramledger::test
