// Naming the line at fault in a program that has wrappers and no ranges.
#include <fmt/core.h>

#include "support/hydro_run.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;
using lines = hydro_run;

TEST_F(lines, each_plant_fails_at_its_line_and_a_new_kernel_passes) {
  watch(0, "", "--update");
  for (const auto& [plant, check] : std::map<std::string, std::string>{{"forgotten", "growth"},
                                                                       {"tenth", "growth"},
                                                                       {"summary", "growth"},
                                                                       {"array", "steady"},
                                                                       {"last", "steady"},
                                                                       {"table", "steady"},
                                                                       {"mask", "steady"},
                                                                       {"larger", "peak"}}) {
    const std::string report = watch(1, plant);
    EXPECT_EQ(result()["findings"][0]["check"], check) << report;
    EXPECT_EQ(blamed_line(), line_of(plant)) << report;
    EXPECT_THAT(report, AllOf(HasSubstr(fmt::format("hydro.cpp:{}  ", line_of(plant))),
                              HasSubstr("// " + plant)));
    EXPECT_EQ(result()["gauges"]["allocated"]["peak"].get<int>() >> 20, 84) << "the set-up's";
  }
  EXPECT_THAT(watch(0, "kernel", "--strict"), Not(HasSubstr("changes")));
}

TEST_F(lines, the_report_reads_as_the_manual_shows) {
  watch(0, "", "--update");
  EXPECT_THAT(
      watch(1, "forgotten"),
      AllOf(
          HasSubstr("FAIL  hydro  (NVIDIA Stand-in; 40 steps, found by the kernel calc_dt_kernel)\n"
                    "  growth  allocated grows 2 KiB a step (baseline 0)"),
          HasSubstr(fmt::format(
              "          hydro.cpp:{}   40 blocks live, 80 KiB   const "
              "buffer<double> minima(2 * kib); // forgotten   (in hydro::advance, from ",
              line_of("forgotten")))));
}

TEST_F(lines, each_owners_change_is_in_every_report_and_source_text_stays_text) {
  watch(0, "", "--update");
  write_source("\xef\xbb\xbf" +
               replaced(source_, "// array\n", "// </code><img src=x> | `*a*` \x1b[2J\r\n"));
  const std::string line = fmt::format("hydro.cpp:{}", line_of("array"));
  EXPECT_THAT(watch(1, "array", "--markdown r.md --html r.html"),
              HasSubstr("changes + 4 KiB  " + line +
                        R"(  if (has("array")) fields.emplace_back(4 * kib); )"
                        "// </code><img src=x> | `*a*` \\x1b[2J\n"));
  EXPECT_THAT(read("r.md"),
              AllOf(HasSubstr("| + 4 KiB | " + line + " | <code>if (has("),
                    HasSubstr(R"(&lt;img src=x&gt; \| \`\*a\*\`)"), Not(HasSubstr("<img"))));
  EXPECT_THAT(read("r.html"), AllOf(HasSubstr("+ 4 KiB"), HasSubstr("&lt;img src=x&gt;"),
                                    Not(HasSubstr("<img")), Not(HasSubstr("<script"))));
  EXPECT_THAT(watch(0, "array", "--update"), HasSubstr("+ 4 KiB  " + line));
  EXPECT_THAT(watch(0, ""), HasSubstr("changes - 4 KiB  main  if (has(\"array\"))"));
}

TEST_F(lines, the_whole_stack_is_in_verbose_json_and_html) {
  watch(0, "", "--update");
  EXPECT_THAT(watch(1, "forgotten"), Not(HasSubstr("hydro::take")));
  const auto has_whole_stack = testing::ContainsRegex("hydro::take.*buffer.*hydro::advance.*main");
  EXPECT_THAT(watch(1, "forgotten", "--verbose --html r.html"), has_whole_stack);
  EXPECT_THAT(result()["findings"][0]["suspects"][0]["source"]["stack"].dump(), has_whole_stack);
  EXPECT_THAT(read("r.html"), AllOf(HasSubstr("<details class=\"stack\">"), has_whole_stack));
  EXPECT_THAT(expect_exit(1, "vramledger report --verbose result.json"), has_whole_stack);
}

TEST_F(lines, a_function_with_one_caller_is_a_wrapper_if_the_user_says_so) {
  watch(1, "halo");
  EXPECT_EQ(blamed_line(), line_of("inside"));
  watch(1, "halo", "--wrapper 'borrow_*'");
  EXPECT_EQ(blamed_line(), line_of("halo"));
  EXPECT_THAT(watch(1, "halo", "--wrapper '*'"), Not(HasSubstr("stripped")));
  EXPECT_EQ(result()["findings"][0]["suspects"][0]["name"], "main");
}

TEST_F(lines, an_accepted_leak_stays_accepted_when_it_moves_and_pays_for_no_other) {
  watch(0, "forgotten", "--update --accept-debt");
  write_source("\n\n\n" + source_);
  EXPECT_THAT(watch(0, "forgotten kernel", "", "hydro_moved"), Not(HasSubstr("changes")));
  write_source("\n\n\n" + replaced(source_, "minima(", "lowest("));
  watch(0, "forgotten", "", "hydro_moved");

  watch(1, "elsewhere", "", "hydro_moved");
  EXPECT_EQ(result()["gauges"]["allocated"]["growth"], 2048);
  EXPECT_EQ(blamed_line(), line_of("elsewhere") + 3);
  EXPECT_THAT(watch(1, "elsewhere", "--update", "hydro_moved"), HasSubstr("REFUSED"));
}

TEST_F(lines, what_is_missing_is_said_with_its_remedy_and_no_line_is_guessed) {
  watch(0, "", "--update");
  expect_exit(0, "strip -g -o plain $(command -v hydro) && strip -o bare plain");
  EXPECT_THAT(watch(1, "forgotten", "", "./plain"),
              AllOf(HasSubstr("plain lacks debug information"), HasSubstr("Build it with -g"),
                    HasSubstr("hydro::advance"), Not(HasSubstr("hydro.cpp"))));
  EXPECT_THAT(watch(1, "forgotten", "", "./bare"),
              AllOf(HasSubstr("bare is stripped"), Not(HasSubstr("hydro.cpp"))));
  EXPECT_THAT(watch(0, "", "", "./bare"), Not(HasSubstr("changes")));
  watch(0, "", "--update --baselines of-bare", "./bare");
  watch(1, "array", "--baselines of-bare");
  EXPECT_EQ(blamed_line(), line_of("array"));

  expect_exit(0, "touch -d tomorrow src/hydro.cpp");
  EXPECT_THAT(watch(1, "forgotten"), HasSubstr("the file is newer than the program"));
  expect_exit(0, "rm src/hydro.cpp && mkfifo src/hydro.cpp");
  EXPECT_THAT(watch(1, "array"),
              AllOf(HasSubstr("src/hydro.cpp cannot be read"), HasSubstr("Put the sources where"),
                    Not(HasSubstr("emplace"))));
  EXPECT_EQ(blamed_line(), line_of("array"));
  watch(0, "");
}

TEST_F(lines, a_relative_source_is_read_where_it_was_compiled_and_not_where_the_program_runs) {
  expect_exit(0, "mkdir project && cp -r src project");
  write_source(replaced(source_, "minima(", "namesake("));
  watch(0, "", "--update", "hydro_from_project");
  variables_["GITHUB_ACTIONS"] = "true";
  variables_["GITHUB_WORKSPACE"] = "/proc/self/cwd";
  EXPECT_THAT(watch(1, "forgotten", "", "hydro_from_project"),
              AllOf(HasSubstr("minima(2 * kib)"), HasSubstr("::error file=project/src/hydro.cpp,"),
                    Not(HasSubstr("cannot be read"))));

  expect_exit(0, "rm -r project");
  EXPECT_THAT(watch(1, "forgotten", "", "hydro_from_project"),
              AllOf(HasSubstr("project/src/hydro.cpp cannot be read"), Not(HasSubstr("namesake"))));
}

TEST_F(lines, are_named_by_their_figures_where_no_run_has_had_the_sources) {
  expect_exit(0, "rm -r src");
  watch(0, "", "--update");
  for (const std::string plant : {"forgotten", "tenth", "array", "larger"}) {
    const std::string report = watch(1, plant);
    EXPECT_EQ(blamed_line(), line_of(plant)) << report;
  }
}

TEST_F(lines, under_github_actions_a_finding_annotates_its_line) {
  watch(0, "", "--update");
  EXPECT_THAT(watch(1, "array"), Not(HasSubstr("::error")));
  variables_["GITHUB_ACTIONS"] = "true";
  variables_["GITHUB_WORKSPACE"] = "/proc/self/cwd";
  EXPECT_THAT(
      watch(1, "array"),
      HasSubstr(fmt::format("\n::error file=src/hydro.cpp,line={},title=GPU memory of hydro%3A "
                            "steady::allocated stays at 20 MiB",
                            line_of("array"))));
  EXPECT_THAT(watch(0, ""), Not(HasSubstr("::error")));
}

TEST_F(lines, a_baseline_of_the_first_release_with_no_step_passes_and_gates_more_once_updated) {
  expect_exit(0, "cp -r $SOURCE/harness/tests/fixtures/version-1/baselines .");
  EXPECT_THAT(watch(0, "", "--strict"),
              AllOf(HasSubstr("only after the next update"), Not(HasSubstr("changes"))));
  watch(0, "kernel");
  EXPECT_THAT(watch(1, "forgotten"), HasSubstr("growth  allocated grows 2 KiB a step"));
  EXPECT_EQ(result()["findings"][0]["check"], "growth");
  EXPECT_EQ(blamed_line(), line_of("forgotten"));
  EXPECT_THAT(watch(1, "forgotten", "--update"), HasSubstr("REFUSED"));
  watch(0, "larger");
  watch(0, "", "--update");
  watch(1, "larger");
}

}  // namespace
}  // namespace vramledger::test
