// exec --load, on a server that listens on loopback.

#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

class server : public sandbox {
 protected:
  server() {
    use_stand_in();
    variables_["SEED"] = "3";
  }

  static std::string exec(const std::string& flags, const std::string& command = "server") {
    return "vramledger exec --name it --json result.json --ready 'test -e port' "
           "--load 'server send $SEED' " +
           flags + " -- " + command;
  }

  void expect_nothing_left() const {
    EXPECT_FALSE(exists(path("baselines/stand-in")));
    EXPECT_EQ(shell("for each in /proc/[0-9]*; do [ $each/cwd -ef . -a $each != /proc/$$ ] && cat "
                    "$each/comm; done")
                  .out,
              "");
  }
};

TEST_F(server, passes_under_other_loads_and_fails_at_the_line) {
  expect_exit(0, exec("--update"));
  for (const char* seed : {"0", "1", "6", "7"}) {
    variables_["SEED"] = seed;
    EXPECT_THAT(expect_exit(0, exec("")),
                HasSubstr("start-up peaks at 96 MiB, and the load adds up to"));
  }
  EXPECT_THAT(expect_exit(1, "EDIT=keep " + exec("")),
              AllOf(HasSubstr("growth"), HasSubstr(leaking_line_of("server.cpp"))));
  EXPECT_THAT(expect_exit(1, "EDIT=keep " + exec("--update")), HasSubstr("REFUSED"));
}

TEST_F(server, has_a_peak_for_its_start_up_and_one_for_its_load) {
  expect_exit(0, exec("--update", "server graceful"));
  EXPECT_EQ(range_of(result(), "startup")["peak"], 96 << 20);
  EXPECT_LE(range_of(result(), "load")["peak"], 17 << 20);

  EXPECT_THAT(expect_exit(1, "EDIT=staging " + exec("", "server graceful")), HasSubstr("&staging"));
  EXPECT_EQ(finding_of(result(), "peak")["range"], "startup");
  // The run's own peak is still that of its start-up, and one client holds less than four did.
  EXPECT_THAT(
      expect_exit(1, "SEED=0 EDIT=wide " + exec("", "server graceful")),
      AllOf(HasSubstr("a request takes a block of 8 MiB (baseline 4 MiB"), HasSubstr("&hidden")));
}

TEST_F(server, is_judged_with_its_worker_which_is_stopped_too) {
  const std::string command = "sh -c 'server worker; true'";
  EXPECT_THAT(expect_exit(0, exec("--update", command)), HasSubstr("2 baselines written"));
  expect_exit(0, exec("", command));
  EXPECT_THAT(expect_exit(1, "EDIT=keep " + exec("", command)),
              HasSubstr(leaking_line_of("server.cpp")));
  expect_exit(0, "rm -r baselines");
  expect_nothing_left();
}

TEST_F(server, has_its_elastic_cache_reported_and_all_the_rest_gated) {
  const std::string gate = exec("--elastic take_cache", "server cache");
  expect_exit(0, replaced(gate, " -- ", " --update -- "));
  EXPECT_THAT(expect_exit(0, gate), HasSubstr("the elastic cache holds"));
  EXPECT_THAT(
      expect_exit(1, "EDIT=weights " + gate),
      AllOf(HasSubstr("&weights"), ContainsRegex("the elastic cache fell from .* \\(-64 MiB")));
  EXPECT_THAT(expect_exit(1, "EDIT=keep " + gate), HasSubstr(leaking_line_of("server.cpp")));
  EXPECT_THAT(expect_exit(0, "STAND_IN_MIB=9000 " + gate), HasSubstr("the elastic cache rose"));
}

TEST_F(server, gets_no_verdict_if_its_elastic_cache_is_missing_or_leaks) {
  EXPECT_THAT(expect_exit(3, exec("--elastic no_such")), HasSubstr("names no owner of any block"));
  EXPECT_THAT(expect_exit(3, "EDIT=keep " + exec("--elastic " + leaking_line_of("server.cpp"))),
              HasSubstr("piles up blocks like a leak"));
}

TEST_F(server, has_the_same_keys_in_a_case_file) {
  write("cases/it.json",
        R"({"command": ["server", "cache"], "params": {"seed": 3}, "elastic": "take_cache",
                            "ready": "test -e port", "load": "server send {seed}"})");
  expect_exit(0, "vramledger update");
  EXPECT_THAT(expect_exit(0, "vramledger run"),
              AllOf(HasSubstr("start-up peaks"), HasSubstr("elastic cache")));
  EXPECT_THAT(expect_exit(1, "EDIT=keep vramledger run"), HasSubstr(leaking_line_of("server.cpp")));
  write("cases/it.json", R"({"command": ["server"], "ready": "true"})");
  EXPECT_THAT(expect_exit(2, "vramledger run"), HasSubstr(R"(Add "load")"));
}

TEST_F(server, with_another_load_is_another_workload) {
  expect_exit(0, exec("--update"));
  EXPECT_THAT(expect_exit(3, replaced(exec(""), "$SEED", "7")), HasSubstr("the arguments differ"));
}

struct bad_run {
  const char* name;
  const char* flags;
  const char* message;
};

class bad_server : public server, public testing::WithParamInterface<bad_run> {};

TEST_P(bad_server, gets_no_verdict_stores_nothing_and_leaves_no_process) {
  for (const char* mode : {"", "--update "}) {
    EXPECT_THAT(expect_exit(3, std::string("rm -f port; vramledger exec --name it ") + mode +
                                   GetParam().flags),
                HasSubstr(GetParam().message));
    expect_nothing_left();
  }
}

INSTANTIATE_TEST_SUITE_P(
    when, bad_server,
    testing::Values(
        bad_run{
            "never_ready",
            "--timeout 0.5 --ready 'echo refused; false' --load true -- server worker",
            R"(was not ready after 0.5 s: "echo refused; false" last exited with status 1, and said "refused")"},
        bad_run{"ready_hangs", "--timeout 0.3 --ready 'sleep 60' --load true -- server",
                "never ended"},
        bad_run{"ends_early", "--ready false --load true -- sh -c 'server & exit 4'",
                "exited with status 4 before it was ready"},
        bad_run{"deaf",
                "--timeout 1.5 --ready 'test -e port' --load 'server send 0' -- server deaf",
                "did not stop on SIGTERM"},
        bad_run{"load_fails",
                "--ready 'test -e port' --load 'server send 0; sleep 60 & exit 7' -- server",
                "exited with status 7"},
        bad_run{"load_hangs", "--timeout 1 --ready 'test -e port' --load 'sleep 60' -- server",
                "the load timed out"},
        bad_run{"load_misses", "--ready 'test -e port' --load true -- server",
                "nothing during the load"}),
    [](const auto& which) { return which.param.name; });

TEST_F(server, needs_a_load) {
  expect_exit(2, "vramledger exec --name it --ready true -- server");
  EXPECT_THAT(expect_exit(2, "vramledger exec --name it --load '' -- server"),
              HasSubstr("the command is empty"));
}

}  // namespace
}  // namespace vramledger::test
