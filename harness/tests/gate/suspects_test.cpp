// What a finding blames, and how it says so.

#include "gate/blame/blame_finder.hpp"
#include "support/model_run.hpp"

namespace vramledger::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(suspects, of_a_leak_in_numbered_ranges_are_one_and_not_the_warm_up) {
  const auto numbered = [](const std::string& after, const std::string& teardown) {
    return measured(
        R"({"setup": [{"op": "alloc", "name": "scratch", "bytes": "1 GiB"}, {"op": "free", "name": "scratch"}],
      "step": [{"op": "range", "name": "mg2/solve_{step}", "do": [{"op": "alloc", "name": "r", "bytes": 4096, "another": true})" +
        after + R"(]}], "teardown": [)" + teardown + "]}");
  };
  const stored_baselines stored = approved(numbered(R"(, {"op": "free", "name": "r"})", ""));
  for (const std::string teardown : {"", R"({"op": "free", "name": "r", "which": "all"})"}) {
    for (const stored_baselines& against : {stored, stored_baselines{}}) {
      const judgement leaking = judged(numbered("", teardown), against);
      EXPECT_EQ(grouped_by_cause(leaking.findings).size(), 1U);
      EXPECT_EQ(leaking.findings.at(0).range, "step/mg2/solve_*");
      EXPECT_THAT(leaking.findings[0].suspects.at(0).detail, HasSubstr("40 blocks"));
      EXPECT_THAT(leaking.update_flags.value(),
                  ElementsAre("--accept-debt=growth:step/mg2/solve_*"));
    }
  }
}

TEST(suspects, of_growth_are_never_what_the_set_up_has_freed) {
  const judgement two_jumps = judged(measured(R"({
    "setup": [{"op": "alloc", "name": "scratch", "bytes": "1 GiB"}, {"op": "free", "name": "scratch"}],
    "step": [{"op": "alloc", "name": "first", "bytes": 4096, "if": "step == 15"},
             {"op": "alloc", "name": "second", "bytes": 4096, "if": "step == 25"}],
    "teardown": [{"op": "free", "name": "first"}, {"op": "free", "name": "second"}]})"));
  ASSERT_THAT(raised_in(two_jumps), ElementsAre("growth allocated step"));
  EXPECT_EQ(two_jumps.findings[0].suspects.at(0).name, "first");
}

TEST(suspects, show_no_bare_zero) {
  block_group rounding{
      .name = "rounding", .measure = gauge::measured, .role = block_role::rounding};
  const owner gone_back{.lines = {&rounding}};
  EXPECT_THAT(suspect_for(gone_back, number::peak).detail, IsEmpty());
  rounding.bytes[number::peak] = 2 * mib;
  EXPECT_EQ(suspect_for(gone_back, number::peak).detail, "2 MiB");
}

TEST(notes, name_each_source_once) {
  const judgement late = judged(measured(R"({"step": [
    {"op": "alloc", "name": "plan", "bytes": 8, "another": true, "if": "step == 15"},
    {"op": "alloc", "name": "plan", "bytes": 8, "another": true, "if": "step == 15"}],
    "teardown": [{"op": "free", "name": "plan", "which": "all"}]})"));
  EXPECT_THAT(late.notes, Contains(HasSubstr("(plan in step)")));
}

TEST(outlook, counts_what_the_driver_holds_for_a_leak) {
  const auto message = [](const std::string& operation) {
    return judged(measured(R"({"step": [)" + operation + "]}")).findings.at(0).message;
  };
  const std::string of_granules = message(R"({"op": "alloc", "name": "a", "bytes": "2 MiB"})");
  const std::string steps = of_granules.substr(of_granules.find(": the card fills"));
  EXPECT_THAT(message(R"({"op": "alloc", "name": "a", "bytes": "512 KiB", "kind": "vmm"})"),
              AllOf(HasSubstr("grows 512 KiB"), HasSubstr(steps)));
  EXPECT_THAT(message(R"({"op": "create", "name": "s", "object": "stream"})"),
              HasSubstr("the card fills"));
  EXPECT_THAT(message(R"({"op": "create", "name": "e", "object": "event"})"),
              Not(HasSubstr("the card fills")));
}

}  // namespace
}  // namespace vramledger::test
