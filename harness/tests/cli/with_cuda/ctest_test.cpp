// Our CMake functions in other people's projects.

#include <fmt/core.h>

#include <future>

#include "cli/gpu_reservation.hpp"
#include "common/base/posix.hpp"
#include "script/devices/gpu_choice.hpp"
#include "support/each_cmake.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;

class cmake_project : public with_each_cmake<sandbox> {
 protected:
  cmake_project() {
    use_stand_in();
    variables_["STAND_IN_GPUS"] = "2";
    // As where vramledger is built along, it is not on the PATH.
    variables_["PATH"] = environment("PATH");
    variables_["PROGRAMS"] = program_folder;
  }

  std::string configure(const std::string& lines, const std::string& options = "",
                        int code = 0) const {
    write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
project(theirs NONE)
enable_testing()
add_executable(vramledger::cli IMPORTED GLOBAL)
set_target_properties(vramledger::cli PROPERTIES IMPORTED_LOCATION $ENV{PROGRAMS}/vramledger)
include($ENV{SOURCE}/harness/cmake/vramledger-functions.cmake)
)" + lines + "\n");
    return expect_exit(code, "rm -rf out && cmake -S . -B out " + options);
  }

  static std::string resource_file(const std::string& kind) {
    return R"({"version": {"major": 1, "minor": 0}, "local": [{")" + kind +
           R"(": [{"id": "1"}]}]})";
  }

  void write_ours() const {
    write("cases/empty.json", R"({"step": []})");
    std::string trace = "context_created 0xc 0\ncuDevicePrimaryCtxRetain 0 0xc\n";
    for (int step = 0; step < 12; ++step) trace += "push STEP\npop\n";
    write("trace", trace);
  }

  const std::string ours_ = R"(vramledger_add_cases(cases)
vramledger_add_test(NAME solver STEP STEP COMMAND $ENV{PROGRAMS}/replay ${CMAKE_SOURCE_DIR}/trace)
)";
};

TEST_P(cmake_project, runs_its_own_tests_and_resources_beside_ours) {
  write_ours();
  const std::string generating =
      R"(add_test(NAME generate COMMAND cp ${CMAKE_SOURCE_DIR}/own.json made.json)
set_tests_properties(generate PROPERTIES GENERATED_RESOURCE_SPEC_FILE ${CMAKE_CURRENT_BINARY_DIR}/made.json FIXTURES_SETUP made)
set_tests_properties(own PROPERTIES FIXTURES_REQUIRED made))";
  for (const std::string kind : {"licences", "gpus"}) {
    write("own.json", resource_file(kind));
    const std::string own =
        "add_test(NAME own COMMAND true)\nset_tests_properties(own PROPERTIES RESOURCE_GROUPS " +
        kind + ":1)\n";
    for (const std::string shares : {"ON", "OFF"}) {
      SCOPED_TRACE(kind + shares);
      configure(ours_ + own, "-DVRAMLEDGER_SHARE_GPUS=" + shares);
      expect_exit(0, "test -e baselines || cmake --build out --target vramledger-update");
      EXPECT_THAT(expect_exit(0, "ctest --test-dir out -j2"), HasSubstr("100% tests passed"));
      EXPECT_THAT(expect_exit(0, "ctest --test-dir out --resource-spec-file $PWD/own.json -V"),
                  AllOf(HasSubstr("out of 3"), Not(HasSubstr("Skipped"))));
      write("tests/CMakeLists.txt", own + generating);
      configure(ours_ + "add_subdirectory(tests)", "-DVRAMLEDGER_SHARE_GPUS=" + shares);
      EXPECT_THAT(expect_exit(0, "ctest --test-dir out -j2"), HasSubstr("out of 4"));
    }
  }
}

TEST_P(cmake_project, takes_gpus_from_its_own_file_if_it_says_so) {
  write("own.json", replaced(resource_file("gpus"), "}]}]", R"(}, {"id": "0"}]}])"));
  const std::string show = R"(COMMAND sh -c "echo cards=$CUDA_VISIBLE_DEVICES; true"))";
  const std::string tests = "vramledger_add_test(NAME two GPUS 2 " + show +
                            "\nvramledger_add_test(NAME three GPUS 3 " + show;
  for (const std::string shares : {"ON", "OFF"}) {
    configure(tests, "-DVRAMLEDGER_SHARE_GPUS=" + shares);
    EXPECT_THAT(
        shell("ctest --test-dir out -V -R two --resource-spec-file $PWD/own.json").out,
        testing::ContainsRegex("cards=GPU-[0-]*0,GPU-[0-]*1\n|cards=GPU-[0-]*1,GPU-[0-]*0\n"));
    EXPECT_EQ(shell("ctest --test-dir out --show-only=json-v1 | grep -c '\"gpus\"'").out,
              shares == "ON" ? "0\n" : "5\n");
    EXPECT_THAT(expect_exit(0, "ctest --test-dir out -V -R three"),
                HasSubstr("it needs 3 GPUs, and this machine has 2"));
  }
}

TEST_P(cmake_project, a_failing_tests_command_turns_it_green_in_the_build_folder) {
  write_ours();
  configure(ours_);
  expect_exit(0, "cmake --build out --target vramledger-update");
  write("cases/empty.json", R"({"step": [{"op": "alloc", "name": "lost", "bytes": 8}]})");
  write("trace", read("trace") + "cuMemAlloc_v2 0 0xc 0x200000 4096\n");
  EXPECT_NE(
      shell("cmake --build out --target vramledger-update; ctest --test-dir out -R empty").code, 0);
  write("trace", read("trace") + "cuMemAlloc_v2 0 0xc 0x400000 4096\n");
  expect_exit(8, "cd out && ctest --output-on-failure >log");
  expect_exit(0,
              "cd out && sed -n 's/^ *If this is intended: //p' log >pasted && test $(wc -l "
              "<pasted) = 2 && sh -e pasted && ctest");
  EXPECT_FALSE(exists(path("out/baselines")));
}

TEST_P(cmake_project, gates_a_server_and_keeps_its_verdicts_under_our_own_ctest) {
  write_ours();
  configure(ours_ + R"(add_test(NAME plain COMMAND $ENV{PROGRAMS}/solver)
vramledger_add_test(NAME served READY "test -e port" LOAD "true; $ENV{PROGRAMS}/server send 3" ELASTIC take_cache
                    COMMAND $ENV{PROGRAMS}/server cache))");
  expect_exit(0, "$PROGRAMS/vramledger ctest --update --test-dir out");
  EXPECT_THAT(expect_exit(0, "ctest --test-dir out -V"),
              AllOf(HasSubstr("start-up peaks"), HasSubstr("elastic cache")));
  EXPECT_THAT(
      expect_exit(1, "EDIT=keep $PROGRAMS/vramledger ctest --test-dir out --output-on-failure"),
      AllOf(HasSubstr(leaking_line_of("server.cpp")), HasSubstr("1 tests failed out of 4"),
            HasSubstr("PASS  plain")));
}

TEST_P(cmake_project, is_told_of_a_keyword_that_would_be_dropped) {
  for (const auto& [arguments, complaint] : std::map<std::string, std::string>{
           {"BUDGET ${unset} COMMAND x", "BUDGET has no value"},
           {"BUDGET \"${unset}\" COMMAND x", "BUDGET has no value"},
           {"INPUT_FILES ${unset} COMMAND x", "INPUT_FILES has no value"},
           {"STEP ${unset} COMMAND x", "\"x\" belongs to no keyword"},
           {"COMMAND x --range STEP", "STEP has no value"},
           {"COMMAND x COMMAND y", "COMMAND stands twice"},
           {"BUDGET 1 BUDGET 2 COMMAND x", "BUDGET stands twice"}}) {
    EXPECT_THAT(configure("vramledger_add_test(NAME a " + arguments + ")", "", 1),
                HasSubstr(complaint));
  }
  EXPECT_THAT(configure("vramledger_add_test(NAME a COMMAND x --fast BUDGET 1)"),
              HasSubstr("$<1:BUDGET>"));
  EXPECT_THAT(read("out/CTestTestfile.cmake"), HasSubstr(R"("--budget=1" "--" "x" "--fast"))"));
  configure(
      "vramledger_add_test(NAME a-b STEP OFF OPTIONS ${unset} COMMAND x \"1;2\" BUDGET "
      "0)\nvramledger_add_test(NAME a_b COMMAND x)");
  EXPECT_THAT(read("out/CTestTestfile.cmake"),
              AllOf(HasSubstr(R"("--step=OFF" "--budget=0" "--" "x" "1;2")"),
                    HasSubstr("/a_b.json"), HasSubstr("/a_b~")));
}

TEST_P(cmake_project, gives_a_program_the_arguments_that_add_test_does) {
  write("show", "#!/bin/sh\nfile=$1; shift; printf '<%s>' \"$@\" >$file\n");
  const std::vector<std::string> lines{
      R"("" --range "[0" "1]" "" "]" "[" "")",
      R"("a;b" a\;b "a\\;b" ";" c;d "e\\" f "\\" "\\\\")",
      R"x("\"" "'" "\${x}" "@CMAKE_VERSION@" "#" "(" ")" " " "\nfirst" "last\n" "\t")x",
      R"("]]" "]=]" "]==]" "]==" "]===]" [=[[[x]]]=] "[a,b]" -- --help)",
      R"($<1:x> $<0:x> "$<1:a;b>" $<SEMICOLON> $<TARGET_FILE_NAME:later> $<1:STEP> later)",
      R"(NAME PARENT_SCOPE CACHE OFF NOTFOUND word ARGV0 step)",
      R"("$<1:a;b>" "c;d" "" COMMAND_EXPAND_LISTS)",
      R"(--last WORKING_DIRECTORY ${CMAKE_BINARY_DIR} CONFIGURATIONS Some)"};
  std::string project;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    project += fmt::format(
        "add_test(NAME plain{0} COMMAND later plain{0} {1})\n"
        "vramledger_add_test(NAME ours{0} COMMAND later ours{0} {1})\n",
        line, lines[line]);
  }
  configure(project + R"(add_executable(later IMPORTED)
set_target_properties(later PROPERTIES IMPORTED_LOCATION ${CMAKE_SOURCE_DIR}/show))");
  expect_exit(8, "chmod +x show && ctest --test-dir out -C Some");
  EXPECT_EQ(read("out/plain0"), "<><--range><[0><1]><><]><[><>");
  for (std::size_t line = 0; line < lines.size(); ++line)
    EXPECT_EQ(read(fmt::format("out/ours{}", line)), read(fmt::format("out/plain{}", line)));
}

TEST_P(cmake_project, passes_on_its_own_values_and_options_unchanged) {
  write("odd;[cases/empty.json", R"({"name": "a;[b \"${c}\" ]=]", "step": []})");
  configure(R"(vramledger_add_cases("odd;[cases" PREFIX "p;]==]" BASELINES "b;[1"
  OPTIONS "${unset}" --junit "[x;y" --markdown "" --html "z]==]")
vramledger_add_test(NAME "n;[" STEP "s;[" INPUT_FILES "[i" "j;]" OPTIONS --description "" --env "A=[;" COMMAND x))");
  const json tests = json::parse(shell("ctest --test-dir out --show-only=json-v1").out)["tests"];
  std::map<std::string, std::string> commands;
  for (const json& test : tests) commands[test["name"]] = test["command"].dump();
  EXPECT_THAT(commands["p;]==]a;[b \"${c}\" ]=]"],
              HasSubstr(R"(/b;[1","--junit","[x;y","--markdown","","--html","z]==]",)"));
  EXPECT_THAT(
      commands["n;["],
      HasSubstr(
          R"("--step=s;[","--input=[i","--input=j;]","--description","","--env","A=[;","--","x"])"));
}

INSTANTIATE_TEST_SUITE_P(with, cmake_project, each_cmake, name_of_cmake);

class shared_cards : public sandbox {
 protected:
  ~shared_cards() override { unsetenv(ctest_group_variable(0).c_str()); }

  // The card that a new turn gets.
  std::string take(std::optional<gpu_reservation>& turn, std::int64_t slots) const {
    const std::string variable = ctest_group_variable(0);
    unsetenv(variable.c_str());
    turn.emplace(gpu_needs{path("gpus.json"), slots});
    const std::string group(environment(variable.c_str()));
    return group.substr(0, group.find(','));
  }
};

TEST_F(shared_cards, are_asked_for_by_each_cases_size_and_waited_for) {
  use_stand_in();
  variables_["STAND_IN_GPUS"] = "2";
  write(
      "cases/large.json",
      R"({"setup": [{"op": "alloc", "name": "a", "bytes": "5 GiB"}, {"op": "free", "name": "a"}]})");
  // 5 GiB and a context, in slots of 256 MiB, and one more.
  EXPECT_THAT(
      expect_exit(0, "vramledger ctest-script cases --results out --resources $PWD/gpus.json"),
      HasSubstr("--ctest-slots=24]"));
  EXPECT_EQ(read_json("gpus.json")["local"][0]["gpus"][1]["slots"], 29);

  std::array<std::optional<gpu_reservation>, 4> turns;
  const std::string first = take(turns[0], 24);
  const std::string second = take(turns[1], 25);
  EXPECT_NE(first, second);
  EXPECT_EQ(take(turns[2], 5), first);
  auto waiting = std::async(std::launch::async, [&] { return take(turns[3], 1000); });
  EXPECT_EQ(waiting.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
  turns[1].reset();
  EXPECT_EQ(waiting.get(), second);
}

}  // namespace
}  // namespace vramledger::test
