// vramledger ctest, on projects that know nothing of us.

#include <fmt/core.h>

#include "support/each_cmake.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;

class suite : public sandbox {
 protected:
  suite() { use_stand_in(); }

  // `edited NAME` runs the solver, with the change that the variable NAME asks for.
  void configure(const std::string& lines) const {
    write("edited", R"(#!/bin/sh
case $(printenv "$1") in
  leak) exec solver leak ;;
  double) SOLVER_EXTRA=8388608 exec solver ;;
  cpu) exit 0 ;;
  *) exec solver ;;
esac
)");
    write("CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.25)\nproject(theirs NONE)\nenable_testing()\n"
          "set(edited ${CMAKE_SOURCE_DIR}/edited)\n" +
              lines + "\n");
    expect_exit(0, "chmod +x edited && cmake -S . -B out");
  }

  void configure_three() const {
    configure(R"(add_test(NAME first COMMAND ${edited} FIRST)
add_test(NAME second COMMAND ${edited} SECOND)
add_test(NAME on_the_host COMMAND true))");
  }

  static std::string ctest(const std::string& flags = "") {
    return "vramledger ctest --test-dir out --json result.json " + flags;
  }

  [[nodiscard]] std::vector<std::string> tests_with(const std::string& verdict) const {
    std::vector<std::string> names;
    const json all = read_json("result.json");
    for (const json& entry : all.at("cases")) {
      if (entry.at("verdict") == verdict) names.push_back(entry.at("name"));
    }
    return names;
  }
};

using cmake_suite = with_each_cmake<suite>;

TEST_F(suite, lists_peaks_and_leaks_on_its_first_day_and_takes_them_as_debt) {
  configure_three();
  variables_["FIRST"] = "leak";
  variables_["SECOND"] = "double";
  const std::string first_day = expect_exit(1, ctest());
  EXPECT_THAT(first_day,
              AllOf(ContainsRegex("16.01 MiB +520 MiB +4 GB  second\n +8.16 MiB .* first\n"),
                    ContainsRegex("leaks in 1 test:\n  first\n.*" + leaking_line_of("solver.cpp")),
                    HasSubstr("1 test left alone")));
  EXPECT_THAT(expect_exit(1, ctest("--update")),
              HasSubstr("1 baseline written, 0 unchanged, 1 case refused"));
  expect_exit(0, advised_in(first_day));
  EXPECT_THAT(expect_exit(0, ctest()), HasSubstr("debt: "));
  expect_exit(1, "SECOND=leak " + ctest());
  EXPECT_THAT(tests_with("fail"), ElementsAre("second"));
}

TEST_F(suite, fails_each_defect_in_its_own_test_and_says_how_to_accept_it) {
  configure_three();
  expect_exit(0, ctest("--update --runs 2"));
  EXPECT_EQ(snapshot("baselines").size(), 2);
  expect_exit(0, ctest("-j3 --junit ours.xml --html ours.html --output-junit theirs.xml"));
  EXPECT_THAT(read("ours.xml"), HasSubstr("second"));
  EXPECT_THAT(read("out/theirs.xml"), HasSubstr("on_the_host"));

  EXPECT_THAT(expect_exit(1, "FIRST=leak " + ctest("-j3")),
              HasSubstr(leaking_line_of("solver.cpp")));
  EXPECT_THAT(tests_with("fail"), ElementsAre("first"));
  variables_["SECOND"] = "double";
  const std::string report = expect_exit(1, "vramledger ctest --test-dir out -j3");
  EXPECT_THAT(expect_exit(0, advised_in(report)), HasSubstr("1 baseline written, 0 unchanged"));
  expect_exit(0, "cd out && vramledger ctest");
}

TEST_F(suite, does_not_pass_a_test_that_has_left_the_gpu_or_has_failed) {
  configure_three();
  expect_exit(0, ctest("--update"));
  EXPECT_THAT(expect_exit(3, "FIRST=cpu " + ctest()), HasSubstr("was not seen to use a GPU"));
  configure(R"(add_test(NAME first COMMAND sh -c "solver; false"))");
  const auto stored = snapshot("baselines");
  for (const char* flags : {"", "--update"})
    EXPECT_THAT(expect_exit(1, ctest(flags)), HasSubstr("the test did not pass"));
  EXPECT_EQ(snapshot("baselines"), stored);
}

TEST_F(suite, lets_a_new_test_pass_only_if_asked_and_only_without_a_leak) {
  configure_three();
  expect_exit(3, ctest("--allow-new"));
  expect_exit(0, ctest("--update -R first"));
  expect_exit(3, ctest());
  EXPECT_THAT(expect_exit(0, ctest("--allow-new")), HasSubstr("no baseline yet for 1 test"));
  expect_exit(1, "SECOND=leak " + ctest("--allow-new"));
}

TEST_F(suite, is_compared_with_its_base_commit_by_the_manuals_lines) {
  const std::string page = contents_of(source_folder / "docs/ci.md");
  const std::size_t start = page.find("    git checkout \"$base\"");
  write("job", "export TMPDIR=$(mktemp -d -p $PWD); base=$1 change=$2\n" +
                   page.substr(start, page.find("\n\n", start) - start));
  const std::string base = "add_test(NAME old COMMAND solver leak)\n";
  const auto commit = [&](const std::string& tag, const std::string& lines) {
    configure(base + lines);
    expect_exit(
        0, "git init -q && git add CMakeLists.txt && git commit -q -m change && git tag " + tag);
  };
  commit("base", "");
  commit("harmless", "add_test(NAME new COMMAND solver)");
  commit("larger", "set_tests_properties(old PROPERTIES ENVIRONMENT SOLVER_EXTRA=1048576)");
  EXPECT_THAT(expect_exit(0, "sh -e job base harmless"), HasSubstr("2 passed"));
  EXPECT_THAT(expect_exit(1, "sh -e job base larger"), HasSubstr("FAIL  old"));
}

TEST_F(suite, takes_any_text_for_a_name) {
  write("again/CMakeLists.txt", R"(add_test(NAME "a b" COMMAND solver))");
  configure(R"x(foreach(name "a b" "a/../b" "A B" "--update" "<b>&\"$(touch x)'" "é:\t[*" ".")
  add_test(NAME "${name}" COMMAND ${edited} ALL)
endforeach()
add_test(NAME "x;y]" COMMAND sh -c "test \"$*\" = ' a;b [' && solver" sh "" "a;b" "[")
add_subdirectory(again))x");
  EXPECT_THAT(expect_exit(0, ctest("--update -j2")), HasSubstr("9 baselines written"));
  expect_exit(0, ctest("-j2 --junit ours.xml && xmllint --noout ours.xml"));
  EXPECT_THAT(tests_with("pass"),
              AllOf(testing::SizeIs(9), testing::IsSupersetOf({"a b (2)", "x;y]", "--update"})));
  variables_["ALL"] = "double";
  expect_exit(0, advised_in(expect_exit(1, "vramledger ctest --test-dir out -R touch")) +
                     " && test ! -e x");
  expect_exit(0, ctest("-R touch"));
}

TEST_F(suite, needs_tests_and_skips_if_none_uses_a_gpu) {
  EXPECT_THAT(expect_exit(2, "vramledger ctest --update"), HasSubstr("there are no tests here"));
  configure("");
  EXPECT_THAT(expect_exit(2, ctest("--update")), HasSubstr("CTest ran no test"));
  configure_three();
  expect_exit(2, ctest("--update -R no_such"));
  expect_exit(2, ctest("--accept-debt"));
  EXPECT_THAT(expect_exit(77, ctest("-R host")), HasSubstr("no test used a GPU"));
  expect_exit(3, ctest("--strict -R host"));
  EXPECT_TRUE(snapshot("baselines").empty());
}

TEST_F(suite, stores_nothing_when_it_is_interrupted) {
  configure(R"(add_test(NAME first COMMAND solver)
add_test(NAME waits COMMAND sh -c "touch started; exec sleep 60"))");
  EXPECT_THAT(shell("set -m; " + ctest("--update") +
                    " & until [ -e out/started ]; do sleep 0.02; done; kill -- -$!; wait $!")
                  .all,
              HasSubstr("CTest was interrupted"));
  EXPECT_TRUE(snapshot("baselines").empty());
}

TEST_P(cmake_suite, gives_the_verdicts_of_plain_ctest) {
  write("resources.json",
        R"({"version": {"major": 1, "minor": 0}, "local": [{"cards": [{"id": "7"}]}]})");
  configure(R"x(include(CTest)
function(test name line)
  add_test(NAME ${name} COMMAND sh -c "${line}")
  set_tests_properties(${name} PROPERTIES LABELS all ${ARGN})
endfunction()
test(set_up "touch made" FIXTURES_SETUP files LABELS other)
test(uses_fixture "test -e made && solver" FIXTURES_REQUIRED files)
test(clean_up "rm made" FIXTURES_CLEANUP files LABELS other)
test(will_fail "solver && exit 3" WILL_FAIL ON)
test(will_fail_but_crashes "solver && kill -SEGV $$" WILL_FAIL ON)
test(by_output "solver && false" PASS_REGULAR_EXPRESSION "^solved\n$")
test(skips "solver && exit 5" SKIP_RETURN_CODE 5)
test(disabled solver DISABLED ON)
test(times_out "solver && exec sleep 60" TIMEOUT 0.3)
test(has_a_card "test $CTEST_RESOURCE_GROUP_0_CARDS = id:7,slots:1 && solver" RESOURCE_GROUPS cards:1)
test(elsewhere "test $OWN = 1 -a -e edited && solver" ENVIRONMENT OWN=1 WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
test(unlabelled solver LABELS other)
add_test(NAME missing COMMAND no_such_program)
set_tests_properties(missing PROPERTIES LABELS all WILL_FAIL ON))x");
  const std::string flags =
      " -j2 -L all --resource-spec-file $PWD/resources.json --output-junit theirs.xml";
  const std::string passes =
      R"x(sed -n 's/.*<testcase name="\([^"]*\)".*status="run".*/\1/p' out/theirs.xml | sort | xargs)x";
  const std::string expected =
      "by_output clean_up elsewhere has_a_card set_up uses_fixture will_fail\n";
  expect_exit(8, "ctest --test-dir out" + flags);
  EXPECT_EQ(shell(passes + "; rm -r out/theirs.xml out/Testing").out, expected);

  EXPECT_THAT(expect_exit(1, ctest("--update" + flags)), HasSubstr("5 baselines written"));
  EXPECT_EQ(shell(passes).out, expected);
  EXPECT_THAT(expect_exit(1, ctest("--rerun-failed")), HasSubstr("3 tests failed out of 3"));
  expect_exit(0, ctest("-E 'missing|times_out|crashes'" + flags));
  EXPECT_THAT(tests_with("pass"),
              ElementsAre("by_output", "elsewhere", "has_a_card", "uses_fixture", "will_fail"));
  EXPECT_THAT(tests_with("skip"), ElementsAre("skips"));
}

TEST_P(cmake_suite, follows_a_preset) {
  write("CMakePresets.json",
        R"({"version": 3, "configurePresets": [{"name": "own", "binaryDir": "out"}],
    "testPresets": [{"name": "own", "configurePreset": "own", "environment": {"FIRST": "double"},
                     "filter": {"include": {"name": "first"}}}]})");
  configure_three();
  EXPECT_THAT(expect_exit(0, "vramledger ctest --update --preset own"),
              AllOf(HasSubstr("16.01 MiB"), HasSubstr("1 baseline written")));
}

TEST_P(cmake_suite, gates_googletest_catch2_fortran_and_mpi) {
  const std::string body = R"(#include <cuda_runtime_api.h>
#include <cstdlib>
static void work(const char* name) {
  void* block = nullptr;
  cudaMalloc(&block, std::getenv(name) ? 8 << 20 : 4 << 20);
  cudaFree(block);
}
)";
  write("google.cpp", "#include <gtest/gtest.h>\n" + body + R"(TEST(grid, small) { work("GOOGLE"); }
TEST(grid, other) { work("NONE"); }
TEST(grid, host) {}
TEST(grid, dies) { EXPECT_DEATH({ work("NONE"); std::abort(); }, ""); })");
  write("catch.cpp", R"(#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif
)" + body + R"(TEST_CASE("halo, of 2 cells") { work("CATCH"); })");
  configure(fmt::format(R"(enable_language(CXX)
find_package(GTest REQUIRED)
find_package(Catch2 REQUIRED)
include(GoogleTest)
include(Catch)
add_compile_options(-g1 {})
link_libraries({}/libcudart.so)
add_executable(google google.cpp)
target_link_libraries(google GTest::gtest_main)
gtest_discover_tests(google DISCOVERY_MODE PRE_TEST)
add_executable(catch catch.cpp)
target_link_libraries(catch Catch2::Catch2WithMain)
catch_discover_tests(catch)
add_test(NAME fortran COMMAND fortran_pools)
add_test(NAME job COMMAND mpirun -n 2 --oversubscribe ${{edited}} JOB))",
                        VRAMLEDGER_TOOLKIT_FLAGS, VRAMLEDGER_STAND_IN_FOLDER));
  expect_exit(0, "cmake --build out -j2");
  expect_exit(0, ctest("--update -j2"));
  expect_exit(1, "GOOGLE=1 CATCH=1 JOB=leak " + ctest("-j2"));
  EXPECT_THAT(tests_with("fail"),
              ElementsAre("grid.small", "halo, of 2 cells", "job[rank=0]", "job[rank=1]"));
  EXPECT_THAT(tests_with("pass"), ElementsAre("fortran", "grid.dies", "grid.other"));
}

INSTANTIATE_TEST_SUITE_P(with, cmake_suite, each_cmake, name_of_cmake);

}  // namespace
}  // namespace vramledger::test
