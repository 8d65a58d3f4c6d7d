#include <fmt/core.h>

#include "common/base/limits.hpp"
#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

class profile_command : public sandbox {
 protected:
  profile_command() { use_stand_in(); }

  std::string profile(int code, const std::string& mode, const std::string& flags = "") const {
    return expect_exit(code,
                       "vramledger profile --json result.json " + flags + " -- regrid " + mode);
  }
  [[nodiscard]] json explained() const { return result().at("explanation"); }
  [[nodiscard]] std::int64_t peak() const { return explained().at("peak"); }

  // "regrid.cpp:25", for the line that a comment marks.
  static std::string line_of(const std::string& mark) {
    const std::string source = contents_of(source_folder / "harness/tests/programs/regrid.cpp");
    return fmt::format(
        "regrid.cpp:{}",
        1 + std::ranges::count(source.substr(0, source.find("// " + mark + "\n")), '\n'));
  }
};

TEST_F(profile_command, gives_the_peak_its_moment_and_its_owners_on_one_screen) {
  const outcome ran = shell("vramledger profile -- regrid frees_first");
  EXPECT_EQ(ran.code, 0);
  EXPECT_EQ(ran.out, "");
  EXPECT_THAT(
      ran.err,
      AllOf(testing::StartsWith("regrid  peak 230 MiB of 8 GiB, around step 31\n"),
            ContainsRegex("160 MiB  70%  " + line_of("finer") + " +check.cuMemAlloc.&finer"),
            ContainsRegex("40 MiB  17%  " + line_of("table")),
            ContainsRegex("30 MiB  13%  " + line_of("flux")),
            HasSubstr("besides 500 MiB for the context\n  in all  730 MiB at most\n"),
            Not(HasSubstr("could save")), Not(HasSubstr("baseline"))));
  EXPECT_EQ(snapshot(".").count("baselines"), 0U);
}

TEST_F(profile_command, says_what_freeing_first_saves_and_the_change_saves_that) {
  profile(0, "frees_first");
  const std::int64_t lower = peak();
  for (const char* mode : {"", "interpolates"}) {
    EXPECT_THAT(
        profile(0, mode),
        HasSubstr("could save 110 MiB: " + line_of("finer") +
                  " allocates a new array of 160 MiB while the old one of 140 MiB is live"));
    EXPECT_EQ(explained()["savings"][0]["bytes"], peak() - lower);
  }
  EXPECT_THAT(profile(0, "once"), AllOf(HasSubstr("could save 70 MiB"),
                                        HasSubstr("100 MiB from " + line_of("coarse"))));
  profile(0, "smooths");
  EXPECT_EQ(explained()["savings"], json::array());
}

TEST_F(profile_command, names_the_cause_of_kernel_stacks) {
  EXPECT_THAT(profile(0, "deep"),
              HasSubstr("could save 160 MiB: the kernel deep_trace has 9 KiB of local"));
  EXPECT_THAT(profile(0, "limit"),
              HasSubstr("could save 160 MiB: the program sets cudaLimitStackSize to 9 KiB"));
}

TEST_F(profile_command, exits_as_the_program_does_and_reports_however_that_ends) {
  const auto has_sizes = HasSubstr("peak 340 MiB of 8 GiB");
  EXPECT_THAT(profile(7, "fails"), AllOf(has_sizes, HasSubstr("exited with")));
  EXPECT_THAT(profile(139, "crashes"), AllOf(has_sizes, HasSubstr("signal")));
  EXPECT_THAT(
      expect_exit(
          130, "setsid --wait env --default-signal=INT vramledger profile -- regrid interrupted"),
      has_sizes);
  EXPECT_THAT(expect_exit(9, "STAND_IN_MIB=1500 vramledger profile -- regrid leaks"),
              AllOf(ContainsRegex("piles +" + line_of("flux") + " +2[0-9] blocks"),
                    HasSubstr("\n  out of memory: a request for 30 MiB at " + line_of("flux"))));
  EXPECT_THAT(expect_exit(0, "vramledger profile -- true"),
              HasSubstr("true  nothing was measured"));
  expect_exit(127, "vramledger profile -- ./missing");
  expect_exit(124, "vramledger profile --timeout 0.1 -- sleep 9");
  expect_exit(2, "vramledger profile");
}

TEST_F(profile_command, has_a_result_that_renders_again_and_is_no_pass) {
  const std::string screen = profile(0, "", "--html first.html");
  EXPECT_EQ(expect_exit(3, "vramledger report result.json --html again.html"), screen);
  EXPECT_EQ(read("again.html"), read("first.html"));
  EXPECT_THAT(read("first.html"),
              AllOf(HasSubstr("<h1>GPU memory: regrid</h1>"), Not(HasSubstr("verdict unknown"))));
  write("result.json", replaced(read("result.json"), R"("frames": [0)", R"("frames": [99)"));
  EXPECT_THAT(expect_exit(2, "vramledger report result.json"), HasSubstr("names no frame"));
}

TEST_F(profile_command, shows_the_fullest_process_in_full_and_the_others_in_a_line) {
  EXPECT_THAT(expect_exit(0, "vramledger profile -- sh -c 'regrid frees_first; regrid'"),
              ContainsRegex("^sh.process=regrid.2.  peak 340 MiB.*finer.*\nsh.process=regrid.1.  "
                            "peak 230 MiB[^\n]*\n$"));
}

TEST_F(profile_command, is_what_a_first_exec_prints_and_a_pass_does_not) {
  const auto has_sizes = AllOf(HasSubstr("sizes   peak 340 MiB"), HasSubstr("could save 110 MiB"));
  EXPECT_THAT(expect_exit(3, "vramledger exec --name it -- regrid"), has_sizes);
  EXPECT_THAT(expect_exit(0, "vramledger exec --name it --update -- regrid"), has_sizes);
  EXPECT_THAT(expect_exit(0, "vramledger exec --name it -- regrid"), Not(HasSubstr("sizes")));
  EXPECT_THAT(read("baselines/stand-in/it.json"), Not(HasSubstr("explanation")));
}

TEST_F(profile_command, exports_what_pprof_opens_with_the_peak_as_its_total) {
  const std::string go = "PATH=$SOURCE/build-tools/go/bin:$PATH HOME=$PWD ";
  if (shell(go + "go tool -n pprof").code != 0) GTEST_SKIP() << "there is no Go";
  profile(0, "", "--pprof memory.pb.gz");
  const std::string top = go + "go tool pprof -top -unit=B ";
  EXPECT_THAT(expect_exit(0, top + "-lines memory.pb.gz"),
              AllOf(HasSubstr(fmt::format("100% of {}B total", peak())),
                    ContainsRegex(fmt::format("{}B .*refine .*{}", 300 * mib, line_of("finer")))));
  EXPECT_THAT(expect_exit(0, top + "-sample_index=left memory.pb.gz"),
              HasSubstr(fmt::format("100% of {}B total", 40 * mib)));
  // A run that cannot start must not leave the old one's figures.
  expect_exit(2, "vramledger profile --pprof memory.pb.gz --timeout x -- regrid");
  EXPECT_THAT(shell(top + "memory.pb.gz").all, Not(HasSubstr("refine")));
}

}  // namespace
}  // namespace vramledger::test
