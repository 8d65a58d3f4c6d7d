// No limit loosens unless someone accepts that.

#include <nlohmann/json.hpp>

#include "gate/baselines/baseline_store.hpp"
#include "measure/merged_runs.hpp"
#include "report/update_remarks.hpp"
#include "support/model_run.hpp"

namespace vramledger::test {
namespace {

using testing::Contains;
using testing::ElementsAre;

// `leaking` picks the one of a, b and c that is not freed, and `kept` the one of x, y and z.
constexpr const char* owners_case = R"({EXTRA
  "params": {"leaking": 0, "kept": 0, "leak": 1024, "state": "1 GiB", "unknown": 0, "spike": 0, "small": 4096},
  "counted": "state + 3072 - unknown",
  "setup": [{"op": "alloc", "name": "u", "bytes": "state"},
    {"op": "alloc", "name": "x", "bytes": 1024}, {"op": "alloc", "name": "y", "bytes": 1024},
    {"op": "range", "name": "mesh", "do": [{"op": "alloc", "name": "z", "bytes": 1024}]}],
  "step": [
    {"op": "range", "name": "halo", "do": [
      {"op": "alloc", "name": "a", "bytes": "leak"}, {"op": "free", "name": "a", "if": "leaking != 1"},
      {"op": "alloc", "name": "b", "bytes": 1024}, {"op": "free", "name": "b", "if": "leaking != 2"}]},
    {"op": "range", "name": "io", "do": [
      {"op": "alloc", "name": "c", "bytes": 1024}, {"op": "free", "name": "c", "if": "leaking != 3"}]},
    {"op": "range", "name": "fft", "do": [{"op": "alloc", "name": "w", "bytes": "spike"}, {"op": "free", "name": "w"}]},
    {"op": "range", "name": "norm", "do": [{"op": "alloc", "name": "s", "bytes": "small"}, {"op": "free", "name": "s"}]}],
  "teardown": [{"op": "free", "name": "u"}, {"op": "free", "name": "x", "if": "kept != 1"},
    {"op": "free", "name": "y", "if": "kept != 2"}, {"op": "free", "name": "z", "if": "kept != 3"}]})";

measured_run owners(const param_values& changes = {}, const std::string& extra = "") {
  return measured(replaced(owners_case, "EXTRA", extra), changes);
}

measured_run as_program(measured_run made) {
  made.name = "solver";
  made.is_program = true;
  made.asked.counted.reset();
  return made;
}

// Through the files' text. Returns whether a plain update took the run.
bool update_plainly(stored_baselines& stored, const measured_run& made) {
  const approval outcome = approve(made, stored, {});
  if (outcome.refused()) return false;
  stored = {parse_baseline(text_of(*outcome.portable), "portable"),
            parse_baseline(text_of(*outcome.profile), "profile")};
  EXPECT_EQ(judged(made, stored).outcome, verdict::pass);
  return true;
}

TEST(debt, a_mended_leak_or_leftover_pays_for_no_other_arrays) {
  for (const auto& [param, raised] : {std::pair{"leaking", check::growth}, {"kept", check::left}}) {
    const stored_baselines stored = approved(owners({{param, 1}}));
    EXPECT_EQ(judged(owners({{param, 1}}), stored).outcome, verdict::pass);
    EXPECT_EQ(judged(owners(), stored).outcome, verdict::pass);
    for (const int other : {2, 3}) {
      const judgement moved = judged(owners({{param, other}}), stored);
      ASSERT_EQ(moved.outcome, verdict::fail) << param << other;
      EXPECT_EQ(moved.findings[0].raised, raised);
      EXPECT_TRUE(approve(owners({{param, other}}), stored, {}).refused());
    }
  }
}

TEST(debt, a_new_owner_does_not_inherit_the_reason) {
  const approval first =
      approve(owners({{"leaking", 1}}), {}, {.accept_all_debt = true, .reason = "a's"});
  const approval second =
      approve(owners({{"leaking", 2}}), {first.portable, first.profile}, {.accept_all_debt = true});
  EXPECT_EQ(second.portable.value().debt.at(0).reason, "");
}

TEST(debt, a_programs_leftover_may_move_but_a_forgotten_free_fails) {
  const auto program = [](const std::string& text, int kept) {
    return as_program(measured(text, {{"kept", kept}}));
  };
  std::string text = replaced(owners_case, "EXTRA", "");
  text = replaced(text, R"("y", "bytes": 1024)", R"("y", "bytes": 8192)");
  text = replaced(text, R"("z", "bytes": 1024)", R"("z", "bytes": 8192)");
  const stored_baselines stored = approved(program(text, 3));
  EXPECT_EQ(judged(program(replaced(text, "mesh", "grid"), 3), stored).outcome, verdict::pass);
  EXPECT_THAT(raised_in(judged(program(text, 2), stored)), ElementsAre("left allocated setup"));
}

TEST(tolerance_of_updates, is_not_granted_afresh) {
  const std::string two_percent = R"("tolerance": {"allocated": "2%", "measured": "off"},)";
  for (const std::int64_t accepted : {std::int64_t{0}, 8 * mib}) {
    const auto leaking = [&](std::int64_t more) {
      return owners({{"leaking", 1}, {"leak", accepted + more}}, two_percent);
    };
    stored_baselines stored = approved(leaking(0));
    std::int64_t rise = 0;
    while (rise < 24 * mib && update_plainly(stored, leaking(rise + 256 * kib))) rise += 256 * kib;
    EXPECT_EQ(rise, 512 * kib) << "40 steps of it are just under 2% of the peak";
    EXPECT_EQ(judged(leaking(rise + 256 * kib), stored).outcome, verdict::fail);
    EXPECT_EQ(stored.portable->debt.empty(), accepted == 0);
  }
}

TEST(tolerance_of_updates, is_not_granted_afresh_to_drift_or_to_measured) {
  const std::string allowed = R"("tolerance": {"allocated": 1000},)";
  stored_baselines stored = approved(owners({}, allowed));
  EXPECT_TRUE(update_plainly(stored, owners({{"unknown", 600}}, allowed)));
  EXPECT_FALSE(update_plainly(stored, owners({{"unknown", 1200}}, allowed)));

  const auto driver_keeps = [](const std::string& when) {
    return measured(R"({"step": [{"op": "overhead", "bytes": "2 MiB", "if": ")" + when + "\"}]}");
  };
  stored = approved(driver_keeps("0"));
  EXPECT_TRUE(update_plainly(stored, driver_keeps("step % 10 == 0")));  // 4 MiB in two windows
  EXPECT_FALSE(update_plainly(stored, driver_keeps("step % 5 == 0")));
}

TEST(tolerance_of_updates, that_is_withdrawn_or_shrinks_leaves_no_accepted_leak) {
  const param_values leak{{"leaking", 1}, {"leak", 256 * kib}};
  for (const std::string allowed : {"\"2%\"", "\"off\""}) {
    const std::string extra = R"("tolerance": {"measured": "off", "allocated": )" + allowed + "},";
    stored_baselines stored = approved(owners({}, extra));
    ASSERT_TRUE(update_plainly(stored, owners(leak, extra)));
    const judgement strict = judged(owners(leak), stored);
    ASSERT_EQ(strict.outcome, verdict::fail);
    EXPECT_EQ(strict.findings[0].suspects.at(0).name, "a");
    param_values smaller = leak;
    smaller["state"] = mib;
    EXPECT_EQ(update_plainly(stored, owners(smaller, extra)), allowed == "\"off\"");
  }
}

TEST(spread, of_one_range_or_owner_widens_no_other) {
  const auto program = [](const param_values& changes) { return as_program(owners(changes)); };
  const measured_run merged =
      merge_runs({{program({})}, {program({{"spike", 2 * gib}, {"leaking", 1}})}, {program({})}})
          .at(0);
  stored_baselines stored = approved(merged);
  stored.profile = parse_baseline(text_of(*stored.profile), "profile");
  EXPECT_THAT(describe_spread(*stored.profile),
              Contains("allocated peak in step/fft varies by 2 GiB, and may rise by as much"));
  EXPECT_EQ(judged(program({{"spike", 3 * gib}, {"leaking", 1}}), stored).outcome, verdict::pass);
  EXPECT_THAT(raised_in(judged(program({{"small", gib}}), stored)),
              ElementsAre("peak allocated step/norm"));
  EXPECT_THAT(raised_in(judged(program({{"leaking", 3}}), stored)),
              Contains("growth allocated step/io"));

  vramledger::json first_release = vramledger::json::parse(text_of(*stored.profile));
  first_release["version"] = 1;
  first_release.erase("range_spread");
  stored.profile = parse_baseline(first_release.dump(), "profile");
  EXPECT_EQ(judged(program({{"spike", 3 * gib}}), stored).outcome, verdict::pass);
  EXPECT_EQ(judged(program({{"small", gib}}), stored).outcome, verdict::fail);
}

TEST(only_measured, stores_no_rise_that_allocated_explains) {
  const auto program = [](std::int64_t state, std::int64_t of_driver) {
    return as_program(measured(
        replaced(replaced(owners_case, "EXTRA", ""), R"("setup": [)",
                 R"("setup": [{"op": "overhead", "bytes": )" + std::to_string(of_driver) + "},"),
        {{"state", state}}));
  };
  const approval accepted =
      approve(program(2 * gib, 64 * mib), approved(program(gib, 0)), {.only_measured = true});
  const stored_baselines stored{.profile = accepted.profile};
  EXPECT_EQ(judged(program(gib, 64 * mib), stored).outcome, verdict::pass);
  EXPECT_EQ(judged(program(gib, 128 * mib), stored).outcome, verdict::fail);
}

}  // namespace
}  // namespace vramledger::test
