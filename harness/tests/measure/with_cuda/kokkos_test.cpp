// Scripts that choose tools for Kokkos, after `exec` has chosen its own.
#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

class kokkos_script : public sandbox {
 protected:
  kokkos_script() {
    use_stand_in();
    variables_["TOOL"] = VRAMLEDGER_STAND_IN_FOLDER "/frameworks/libkokkos_tool.so";
    variables_["FILTER"] = VRAMLEDGER_STAND_IN_FOLDER "/frameworks/libkokkos_filter.so";
  }

  void write_script(const std::string& file, const std::string& lines) const {
    write(file, "#!/bin/sh\n" + lines + "\nkokkos_host\n");
    expect_exit(0, "chmod +x '" + file + "'");
  }

  // Expects the program and its tools to print what they do unwatched, including `expected`. True
  // if the watcher got the region too.
  bool runs_as_unwatched(const std::string& before, const std::string& command,
                         const std::string& expected) const {
    const std::string events = " | grep -E '^(solved|(tool|filter): (region|kernel))'";
    const std::string unwatched = shell(before + " " + command + events).out;
    EXPECT_THAT(unwatched, testing::AllOf(HasSubstr(expected), HasSubstr("solved"))) << command;
    expect_exit(0, before + " vramledger exec --name it --update --json result.json -- " + command +
                       " >printed 2>&1");
    EXPECT_EQ(shell("cat printed" + events).out, unwatched) << before << command;
    return !result()["ranges"].empty();
  }
};

TEST_F(kokkos_script, may_put_its_tools_before_ours) {
  write_script("run", "export KOKKOS_TOOLS_LIBS=\"$TOOL;$KOKKOS_TOOLS_LIBS\"");
  EXPECT_FALSE(runs_as_unwatched("", "./run", "tool: kernel fill"));  // it calls no next tool

  write_script("run", "export KOKKOS_TOOLS_LIBS=\"$FILTER;$KOKKOS_TOOLS_LIBS\"");
  EXPECT_TRUE(runs_as_unwatched("", "./run", "filter: kernel fill"));
  EXPECT_TRUE(runs_as_unwatched("KOKKOS_TOOLS_LIBS=$TOOL", "./run", "tool: kernel fill"));
}

TEST_F(kokkos_script, may_put_its_tools_on_both_sides_or_list_ours_twice) {
  for (const std::string list :
       {"$FILTER;$KOKKOS_TOOLS_LIBS;$TOOL", "$FILTER;;$KOKKOS_TOOLS_LIBS;;$TOOL",
        "$FILTER;$KOKKOS_TOOLS_LIBS;$KOKKOS_TOOLS_LIBS;$TOOL"}) {
    write_script("run", "export KOKKOS_TOOLS_LIBS=\"" + list + "\"");
    EXPECT_TRUE(runs_as_unwatched("", "./run", "tool: kernel fill")) << list;
  }
}

TEST_F(kokkos_script, may_set_the_older_variable) {
  const std::string exports = "export KOKKOS_PROFILE_LIBRARY=$TOOL";
  write_script("my job", exports);
  write_script("bin/job", exports);
  write("jobs/profile.env", exports + "\n");
  write_script("jobs/sourcing", ". \"$(dirname \"$0\")/profile.env\"");
  write_script("inner.sh", exports);
  write("outer", "echo starting\n./inner.sh\n");
  for (const std::string& command : std::vector<std::string>{
           "'./my job'", "job", "sh jobs/sourcing", "sh outer", "sh -c 'true && ./inner.sh'",
           "sh -c '" + exports + "; kokkos_host'", "env KOKKOS_PROFILE_LIBRARY=$TOOL kokkos_host"})
    EXPECT_FALSE(runs_as_unwatched("PATH=$PATH:$PWD/bin", command, "tool: kernel fill"));
}

TEST_F(kokkos_script, may_repeat_the_older_variable_in_the_newer) {
  write_script("run", "export KOKKOS_TOOLS_LIBS=$TOOL");
  runs_as_unwatched("KOKKOS_PROFILE_LIBRARY=$TOOL", "./run", "tool: kernel fill");
}

TEST_F(kokkos_script, that_sets_no_tool_keeps_our_regions) {
  write_script("run", "  # export KOKKOS_PROFILE_LIBRARY=$TOOL\n. ./run.sh");
  write("run.sh", "true || . ./run.sh\n");
  EXPECT_TRUE(runs_as_unwatched("", "./run", "solved"));
  EXPECT_TRUE(runs_as_unwatched("KOKKOS_PROFILE_LIBRARY=", "./run", "solved"));
  EXPECT_TRUE(runs_as_unwatched("KOKKOS_PROFILE_LIBRARY=$TOOL", "./run", "tool: kernel fill"));
}

}  // namespace
}  // namespace vramledger::test
