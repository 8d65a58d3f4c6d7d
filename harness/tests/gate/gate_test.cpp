#include <random>

#include "gate/baselines/baseline_store.hpp"
#include "measure/merged_runs.hpp"
#include "report/result_json.hpp"
#include "support/model_run.hpp"

namespace vramledger::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

// A solver in which each param plants one change.
constexpr const char* solver_case = R"({EXTRA
  "params": {"state": "1 GiB", "known": "state", "leak": 0, "other_leak": 0, "scratch": "8 MiB", "frame": 0, "count": 40},
  "counted": "known", "steps": "count",
  "setup": [{"op": "alloc", "name": "u", "bytes": "state"}],
  "step": [
    {"op": "range", "name": "halo", "do": [{"op": "alloc", "name": "lost", "bytes": "leak"}]},
    {"op": "range", "name": "io", "do": [{"op": "alloc", "name": "record", "bytes": "other_leak"}]},
    {"op": "range", "name": "rhs", "do": [{"op": "alloc", "name": "work", "bytes": "scratch"},
      {"op": "compute", "kernel": "fill", "arrays": ["work"], "stack": "frame"}, {"op": "free", "name": "work"}]}],
  "teardown": [{"op": "free", "name": "u"}]})";

measured_run solver(const param_values& changes = {}, const std::string& extra = "") {
  measured_run result = measured(replaced(solver_case, "EXTRA", extra), changes);
  result.name = "solver";
  return result;
}

TEST(gate, with_no_baseline_a_clean_run_is_unknown_and_a_leak_fails) {
  EXPECT_EQ(judged(solver()).outcome, verdict::unknown);
  const judgement leaking = judged(solver({{"leak", 1}}));
  EXPECT_EQ(leaking.outcome, verdict::fail);
  EXPECT_THAT(raised_in(leaking),
              ElementsAre("growth allocated step/halo", "left allocated step/halo"));
}

TEST(gate, a_range_that_leaks_on_two_gauges_needs_its_flag_once) {
  const measured_run leaking = measured(R"({"step": [{"op": "alloc", "name": "a", "bytes": 8},
    {"op": "alloc", "name": "b", "bytes": 8, "kind": "pinned"}]})");
  EXPECT_THAT(approve(leaking, {}, {}).flags_needed, ElementsAre("--accept-debt=growth:step"));
}

TEST(gate, one_cause_is_one_group_and_two_are_two) {
  const stored_baselines stored = approved(solver());
  EXPECT_EQ(grouped_by_cause(judged(solver({{"leak", 3 * mib}}), stored).findings).size(), 1U);
  const judgement both = judged(solver({{"leak", 100}, {"other_leak", 200}}), stored);
  EXPECT_EQ(grouped_by_cause(both.findings).size(), 2U);
  EXPECT_EQ(both.findings.at(0).range, "step/io");
  EXPECT_EQ(both.findings.at(1).value, 100);
}

TEST(gate, each_of_two_leaks_says_when_it_alone_would_fill_the_card) {
  const stored_baselines stored = approved(solver());
  const judgement alone = judged(solver({{"leak", 100}}), stored);
  const judgement both = judged(solver({{"leak", 100}, {"other_leak", mib}}), stored);
  EXPECT_THAT(alone.findings.at(0).message, HasSubstr("the card fills after"));
  EXPECT_EQ(both.findings.at(1).message, alone.findings.at(0).message);
}

TEST(gate, a_peak_fails_in_its_range_and_an_improvement_passes) {
  const stored_baselines stored = approved(solver());
  const judgement larger = judged(solver({{"scratch", 8 * mib + 1}}), stored);
  EXPECT_THAT(raised_in(larger), ElementsAre("peak allocated step/rhs", "peak allocated step",
                                             "peak allocated step/rhs"));
  EXPECT_EQ(larger.findings.at(0).suspects.at(0).name, "work");
  const judgement smaller = judged(solver({{"scratch", mib}}), stored);
  EXPECT_EQ(smaller.outcome, verdict::pass);
  EXPECT_THAT(smaller.notes, Contains(HasSubstr("can be tightened")));
}

TEST(gate, a_renamed_range_is_reported_and_passes) {
  const judgement renamed = judged(
      measured(replaced(replaced(solver_case, "EXTRA", ""), "rhs", "flux")), approved(solver()));
  EXPECT_EQ(renamed.outcome, verdict::pass);
  EXPECT_THAT(renamed.notes,
              testing::IsSupersetOf({"new ranges: step/flux", "ranges gone or renamed: step/rhs"}));
}

TEST(gate, drift_needs_a_gap_above_both_zero_and_the_baselines) {
  const stored_baselines generous = approved(solver({{"known", 2 * gib}}));
  EXPECT_EQ(judged(solver(), generous).outcome, verdict::pass);
  EXPECT_THAT(raised_in(judged(solver({{"known", gib - 1}}), generous)),
              ElementsAre("drift allocated setup"));
  const stored_baselines in_debt = approved(solver({{"known", gib - 100}}));
  EXPECT_EQ(judged(solver({{"known", gib - 100}}), in_debt).outcome, verdict::pass);
  EXPECT_EQ(judged(solver({{"known", gib - 101}}), in_debt).outcome, verdict::fail);
}

TEST(gate, counted_at_chooses_the_level_and_a_program_gets_the_loose_limit) {
  EXPECT_THAT(raised_in(judged(solver({}, R"("counted_at": "steady",)"))), IsEmpty());
  const judgement at_peak = judged(solver({}, R"("counted_at": "peak",)"));
  EXPECT_THAT(raised_in(at_peak), ElementsAre("drift allocated step/rhs"));
  EXPECT_EQ(at_peak.findings.at(0).value, 8 * mib);
  for (const std::int64_t short_by : {0, 1}) {
    measured_run program = solver({{"known", 768 * mib - short_by}});
    program.is_program = true;
    EXPECT_EQ(judged(program).findings.size(), short_by);
  }
}

TEST(gate, measured_has_a_tolerance_and_names_the_range_of_the_drivers_share) {
  const stored_baselines stored = approved(solver());
  EXPECT_EQ(judged(solver({{"frame", 1024 + 32}}), stored).outcome,
            verdict::pass);  // 10 MiB, within 1%
  const judgement deeper = judged(solver({{"frame", 1024 + 48}}), stored);
  EXPECT_THAT(raised_in(deeper), ElementsAre("steady measured step/rhs", "left measured step/rhs",
                                             "peak measured step/rhs"));
}

TEST(gate, a_case_sets_its_own_tolerances) {
  const stored_baselines stored = approved(solver());
  const auto outcome = [&](std::int64_t leak, const std::string& allowed) {
    return judged(solver({{"leak", leak}},
                         R"("tolerance": {"measured": "off", "allocated": )" + allowed + "},"),
                  stored);
  };
  EXPECT_EQ(outcome(100, "4000").outcome, verdict::pass);
  EXPECT_THAT(raised_in(outcome(200, "4000")),
              Not(Contains(HasSubstr("growth"))));  // two windows of 10 steps
  EXPECT_THAT(raised_in(outcome(201, "4000")), Contains(HasSubstr("growth")));
  EXPECT_EQ(outcome(256 * kib, "\"1%\"").outcome, verdict::pass);
  EXPECT_EQ(outcome(512 * kib, "\"1%\"").outcome, verdict::fail);
  EXPECT_EQ(outcome(64 * mib, "\"off\"").outcome, verdict::pass);
}

TEST(gate, a_budget_counts_the_context_and_is_never_debt) {
  const std::int64_t needed = gib + (8 + 2 + 518) * mib;
  const auto with_budget = [](std::int64_t bytes) {
    return solver({}, "\"budget\": " + std::to_string(bytes) + ",");
  };
  EXPECT_EQ(judged(with_budget(needed), approved(solver())).outcome, verdict::pass);
  const judgement over = judged(with_budget(needed - 1), approved(solver()));
  EXPECT_THAT(raised_in(over), ElementsAre("budget measured setup"));
  EXPECT_TRUE(approve(with_budget(needed - 1), {}, {.accept_all_debt = true}).refused());
}

TEST(gate, a_changed_workload_is_judged_only_by_budget_and_assertions) {
  const stored_baselines stored = approved(solver());
  const judgement longer = judged(solver({{"count", 41}, {"leak", 5}}), stored);
  EXPECT_EQ(longer.outcome, verdict::unknown);
  EXPECT_THAT(longer.problems, ElementsAre(HasSubstr("steps 40 -> 41")));
  EXPECT_EQ(judged(solver({{"count", 41}}, R"("budget": 1,)"), stored).outcome, verdict::fail);
}

TEST(gate, nothing_passes_unmeasured) {
  const stored_baselines stored = approved(solver());
  EXPECT_THAT(judged(solver({{"count", 5}})).problems, Contains(HasSubstr("cannot show growth")));
  EXPECT_EQ(judged(solver({{"state", 100 * gib}}), stored).outcome, verdict::unknown);

  measured_run blind = solver();
  blind.figures = with_measured_of(blind.figures, {});
  EXPECT_EQ(judged(blind, stored).outcome, verdict::unknown);
  const stored_baselines never_read{.portable = stored.portable};
  EXPECT_EQ(judged(blind, never_read).outcome, verdict::pass);
  EXPECT_EQ(judged(blind, never_read, true).outcome, verdict::unknown);
  blind.asked.budget = 100 * gib;
  EXPECT_EQ(judged(blind, never_read).outcome, verdict::unknown);

  measured_run pooling = solver();
  pooling.figures.gauges[gauge::pooled] = pooling.figures[gauge::pinned];
  EXPECT_THAT(judged(solver(), approved(pooling)).problems,
              ElementsAre(HasSubstr("pooled has a baseline")));
}

TEST(gate, a_missing_profile_passes_with_a_note_unless_strict) {
  const stored_baselines portable{approved(solver()).portable};
  EXPECT_EQ(judged(solver(), portable).outcome, verdict::pass);
  EXPECT_TRUE(judged(solver(), portable).update_flags);
  EXPECT_EQ(judged(solver(), portable, true).outcome, verdict::unknown);
  EXPECT_EQ(judged(solver({{"scratch", 9 * mib}}), portable).outcome, verdict::fail);
}

TEST(gate, a_profiles_limits_move_with_the_portable_figures_and_still_hold) {
  const stored_baselines moved{approved(solver({{"state", 2 * gib}})).portable,
                               approved(solver()).profile};
  const judgement same = judged(solver({{"state", 2 * gib}}), moved, true);
  EXPECT_EQ(same.outcome, verdict::pass);
  EXPECT_THAT(same.notes, Contains(HasSubstr("its limits moved")));
  EXPECT_EQ(judged(solver({{"state", 2 * gib}, {"frame", 2048}}), moved).outcome, verdict::fail);
}

TEST(gate, portable_debt_covers_measured_findings_of_its_cause_only) {
  const param_values leak{{"leak", 2 * mib + 1}};  // the driver holds twice that
  for (const auto& profile : {std::optional<baseline>(), approved(solver()).profile}) {
    EXPECT_EQ(judged(solver(leak), {approved(solver(leak)).portable, profile}).outcome,
              verdict::pass);
  }
  const stored_baselines stale{approved(solver(leak)).portable, approved(solver()).profile};
  EXPECT_EQ(judged(solver({{"leak", 2 * mib + 1}, {"frame", 4096}}), stale).outcome, verdict::fail);
}

TEST(gate, a_measured_finding_says_when_the_driver_changed) {
  measured_run newer = solver({{"frame", 4096}});
  newer.device.environment.driver = "999";
  const stored_baselines stored = approved(solver());
  EXPECT_THAT(judged(newer, stored).findings.at(0).message, HasSubstr("driver model -> 999"));
  const approval accepted = approve(newer, stored, {.only_measured = true});
  EXPECT_FALSE(accepted.portable);
  EXPECT_EQ(judged(newer, {stored.portable, accepted.profile}).outcome, verdict::pass);
}

TEST(gate, debt_is_accepted_finding_by_finding_and_keeps_its_reason) {
  const measured_run both = solver({{"leak", 100}, {"other_leak", 200}});
  EXPECT_THAT(approve(both, {}, {}).flags_needed,
              ElementsAre("--accept-debt=growth:step/io", "--accept-debt=growth:step/halo"));
  EXPECT_THAT(approve(both, {}, {.accepted_debt = {"growth:step/io"}}).flags_needed,
              ElementsAre("--accept-debt=growth:step/halo"));

  const approval first = approve(solver({{"leak", 100}}), {},
                                 {.accepted_debt = {"growth:step/halo"}, .reason = "known"});
  const stored_baselines stored{first.portable, first.profile};
  EXPECT_EQ(approve(solver({{"leak", 99}}), stored, {}).portable.value().debt.at(0).reason,
            "known");
  EXPECT_TRUE(approve(solver({{"leak", 101}}), stored, {}).refused());
  EXPECT_THAT(approve(both, stored, {}).flags_needed, ElementsAre("--accept-debt=growth:step/io"));
  EXPECT_THAT(approve(solver(), stored, {}).portable.value().debt, IsEmpty());
}

TEST(gate, a_planted_defect_passes_only_if_its_finding_is_raised) {
  const std::string expect = R"("expect": {"check": "growth", "range": "step/halo"},)";
  EXPECT_EQ(judged(solver({{"leak", 1}, {"other_leak", 1}}, expect)).outcome, verdict::pass);
  EXPECT_EQ(judged(solver({{"other_leak", 1}}, expect)).outcome, verdict::fail);
  EXPECT_EQ(judged(solver({}, expect)).outcome, verdict::fail);
  EXPECT_EQ(judged(solver({{"leak", 1}}, R"("expect": {"check": "growth", "against": "absent"},)"))
                .outcome,
            verdict::unknown);
  const measured_run ungated =
      solver({{"frame", 4096}},
             R"("expect": {"check": "peak", "gauge": "measured", "against": "solver"},)");
  EXPECT_EQ(judged(ungated, approved(solver())).outcome, verdict::pass);
  EXPECT_EQ(judged(ungated, {approved(solver()).portable}).outcome, verdict::skip);
}

TEST(gate, the_spread_of_several_runs_widens_the_limits) {
  const auto run_with = [](std::int64_t scratch) {
    measured_run result = solver({{"scratch", scratch}});
    result.is_program = true;
    result.asked.tolerances[gauge::allocated] = {};  // in place of a program's allowance
    return result;
  };
  const stored_baselines stored =
      approved(merge_runs({{run_with(1000)}, {run_with(1300)}, {run_with(1100)}}).at(0));
  EXPECT_EQ(judged(run_with(1600), stored).outcome, verdict::pass);
  EXPECT_EQ(judged(run_with(1601), stored).outcome, verdict::fail);
}

json random_operations(std::mt19937& random, int depth) {
  json list = json::array();
  for (auto count = random() % 4; count > 0; --count) {
    const std::string name = "a" + std::to_string(random() % 1000);
    const std::string when = "step % " + std::to_string(1 + random() % 12) + " == 0";
    const char* kind = std::array{"device", "async", "vmm", "pinned", "managed"}[random() % 5];
    list.push_back({{"op", "alloc"},
                    {"name", name + "_" + std::to_string(depth)},
                    {"bytes", 1 + random() % (5 * mib)},
                    {"kind", kind},
                    {"if", when}});
    if (depth > 0)
      list.push_back(
          {{"op", "range"}, {"name", name}, {"do", random_operations(random, depth - 1)}});
    if (random() % 3 != 0)
      list.push_back({{"op", "free"}, {"name", name + "_" + std::to_string(depth)}, {"if", when}});
  }
  return list;
}

TEST(gate_property, a_run_passes_its_own_baseline_and_one_more_leaked_byte_a_step_fails) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    json script = {{"steps", 8 + random() % 200}, {"step", random_operations(random, 2)}};
    // Through their files, as real ones go.
    const measured_run first = measured(script.dump());
    const case_result result{first, judged(first)};
    stored_baselines stored =
        approved(parse_results(results_to_json({&result, 1}), "result").at(0).run);
    stored = {parse_baseline(text_of(*stored.portable), "portable"),
              parse_baseline(text_of(*stored.profile), "profile")};
    ASSERT_EQ(judged(measured(script.dump()), stored, true).outcome, verdict::pass);

    script["step"].push_back({{"op", "range"},
                              {"name", "planted"},
                              {"do", {{{"op", "alloc"}, {"name", "byte"}, {"bytes", 1}}}}});
    ASSERT_THAT(raised_in(judged(measured(script.dump()), stored)),
                Contains("growth allocated step/planted"));
  }
}

}  // namespace
}  // namespace vramledger::test
