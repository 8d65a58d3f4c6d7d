// Baselines that 5401cb2 stored, which knew a program's growth only by its steps.
#include "support/hydro_run.hpp"
#include "support/replayed.hpp"

namespace vramledger::test {
namespace {

std::string copy_released(const std::string& name) {
  return "cp -r $SOURCE/harness/tests/fixtures/version-1/5401cb2/" + name + " baselines";
}

using released_baseline = hydro_run;

TEST_F(released_baseline, with_debt_passes_it_at_any_count_and_fails_all_else) {
  expect_exit(0, copy_released("debt"));
  EXPECT_THAT(watch(0, "forgotten", "--strict"),
              HasSubstr("2 KiB a step (until the next release)"));
  watch(0, "forgotten longer", "--strict");
  for (const std::string defect : {"elsewhere", "tenth", "array", "larger"}) {
    for (const char* count : {" ", " longer "}) {
      watch(1, "forgotten" + (count + defect));
      EXPECT_EQ(blamed_line(), line_of(defect)) << count;
    }
  }
  watch(1, "elsewhere");
  watch(1, "forgotten elsewhere", "--update");
  EXPECT_THAT(watch(0, "forgotten longer", "--update"), HasSubstr("(until the next release)"));
  watch(0, "forgotten", "--strict");
}

TEST_F(released_baseline, with_debt_on_one_step_in_ten_does_the_same) {
  expect_exit(0, copy_released("rare-debt"));
  watch(0, "tenth", "--strict");
  watch(0, "tenth longer", "--strict");
  watch(1, "tenth longer forgotten");
  EXPECT_EQ(blamed_line(), line_of("forgotten"));
}

TEST_F(released_baseline, with_a_spread_keeps_it) {
  expect_exit(0, copy_released("spread"));
  // It was stored through a shell, which varied the runs.
  const auto watch = [&](int code, const std::string& edits) {
    hydro_run::watch(code, edits, "--ignore-argument '*'", "env hydro");
  };
  for (const char* harmless : {"", "larger", "longer", "kernel"}) watch(0, harmless);
  for (const char* defect : {"forgotten", "tenth", "array"}) {
    watch(1, defect);
    EXPECT_EQ(blamed_line(), line_of(defect));
  }
}

using released_ranges = replayed;

TEST_F(released_ranges, keep_their_debt_of_objects_and_of_numbered_ranges) {
  expect_exit(0, copy_released("ranges"));
  // Compilers differ in whether they name the stand-in's function with its namespace.
  play("cuMemAlloc_v2 0 0xc 1 8\n", 3, "--baselines none");
  expect_exit(0,
              "! grep -q '\"name\": \"stand_in::traced' result.json || sed -i "
              "'s/traced/stand_in::traced/' baselines/*/it.json");
  const auto leaking = [](int steps, const std::string& bytes, const std::string& more = "") {
    return steps_of("push solve_#\ncuMemAlloc_v2 0 0xc #000 " + bytes +
                        "\npop\npush halo\ncuStreamCreate 0 0xc #\nhold 0 0x100000\n" + more +
                        "pop\n",
                    steps);
  };
  for (const int steps : {40, 37, 100}) {
    play(leaking(steps, "512"), 0, "--step step --strict");
    play(leaking(steps, "1024"), 1, "--step step");
    EXPECT_EQ(finding_of(result(), "growth")["range"], "step/solve_*");
    play(leaking(steps, "512", "cuStreamCreate 0 0xc #999\n"), 1, "--step step");
    EXPECT_EQ(finding_of(result(), "growth")["gauge"], "streams");
  }
}

}  // namespace
}  // namespace vramledger::test
