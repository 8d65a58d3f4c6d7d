// The gate on figures that only real libraries and real edits give.
#include "support/model_run.hpp"

namespace vramledger::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class program_gate : public testing::Test {
 protected:
  static block_group line(const std::string& function, const std::string& text, double level,
                          double growth = 0, gauge measure = gauge::allocated) {
    block_group group{.name = function, .statement = text, .measure = measure, .at_peak = level};
    group.bytes.values = {level, level, growth, 0.0, level};
    group.site = {
        .own = {function, "solver.cpp", 1, "solver"}, .text = text, .stack = {{function}}};
    return group;
  }

  static measured_run program_with(const std::vector<block_group>& groups) {
    measured_run whole{.is_program = true, .given = invocation{}};
    whole.figures = {.steps = 40, .warmup = 10, .window = 10, .blocks = groups};
    for (const block_group& group : groups) {
      figures& total = whole.figures.gauges[group.measure];
      for (const number which : all_numbers)
        total[which] = total.or_zero(which) + group.bytes.or_zero(which);
    }
    return whole;
  }

  // The text of each suspect of the first finding.
  static std::vector<std::string> blamed(const std::vector<block_group>& before,
                                         const std::vector<block_group>& now) {
    const judgement outcome = judged(program_with(now), approved(program_with(before)));
    std::vector<std::string> texts;
    if (outcome.findings.empty()) return texts;
    for (const suspect& each : outcome.findings[0].suspects) texts.push_back(each.site.text);
    return texts;
  }
};

TEST_F(program_gate, an_owner_is_known_again_after_a_rename_or_an_edit) {
  const block_group added = line("init", "extra", 4 * kib);
  EXPECT_THAT(blamed({line("init", "u", gib)}, {line("start", "u", gib), added}),
              ElementsAre("extra"));
  EXPECT_THAT(blamed({line("init", "u", gib)}, {added, line("init", "velocity", gib)}),
              ElementsAre("extra"));
  EXPECT_THAT(blamed({line("take", "malloc", gib)}, {line("main", "u", gib), added}),
              ElementsAre("extra"));
}

TEST_F(program_gate, a_handle_that_passes_between_a_function_and_its_caller_is_not_blamed) {
  const auto compiled = [](double level, const std::string& caller = "evaluate") {
    block_group group = line("forward", "def forward", level);
    group.site.stack.push_back({caller});
    return group;
  };
  const block_group handle = line("evaluate", "model(x)", 64 * mib);
  const block_group added = line("init", "extra", 4 * kib);
  EXPECT_THAT(blamed({handle, compiled(kib)}, {compiled(64 * mib + kib), added}),
              ElementsAre("extra"));
  EXPECT_THAT(blamed({compiled(64 * mib + kib)}, {handle, compiled(kib), added}),
              ElementsAre("extra"));

  EXPECT_THAT(blamed({handle, compiled(kib)}, {compiled(65 * mib)}), ElementsAre("def forward"));
  EXPECT_THAT(blamed({handle, compiled(kib)}, {compiled(64 * mib + kib, "train"), added}),
              ElementsAre("def forward", "extra"));
}

TEST_F(program_gate, a_leak_that_is_deleted_pays_for_none_in_another_function) {
  const block_group accepted = line("halo", "send", mib, kib);
  EXPECT_THAT(blamed({accepted}, {line("exchange", "send", mib, kib)}), IsEmpty());
  EXPECT_THAT(blamed({accepted}, {line("output", "frame", mib, kib)}), ElementsAre("frame"));
}

TEST_F(program_gate, no_line_is_named_where_the_baseline_cannot_tell_which_is_new) {
  const std::vector<block_group> without_sources{line("init", "", mib)};
  EXPECT_THAT(blamed(without_sources, {line("init", "u", mib), line("init", "v", 8 * kib)}),
              ElementsAre("v"));
  EXPECT_THAT(blamed(without_sources, {line("init", "u", mib), line("init", "v", mib)}),
              ElementsAre(""));
}

TEST_F(program_gate, a_line_that_allocates_through_two_libraries_is_still_one_line) {
  const auto two_ways = [](double level, int second_line) {
    std::vector groups(2, line("train", "step()", level));
    groups[1].site.via = "jax";
    groups[1].site.own.line = second_line;
    return groups;
  };
  EXPECT_THAT(blamed(two_ways(mib, 1), two_ways(3 * mib, 1)), ElementsAre("step()"));
  EXPECT_THAT(blamed(two_ways(mib, 2), two_ways(3 * mib, 2)), ElementsAre(""));
}

TEST(steady, a_scripts_small_array_fails_under_an_earlier_peak_and_an_older_baseline_notes_it) {
  const auto with_mask = [](std::int64_t bytes) {
    return measured(R"({"params": {"mask": 8}, "setup": [
      {"op": "alloc", "name": "mesh", "bytes": "1 GiB"}, {"op": "free", "name": "mesh"},
      {"op": "alloc", "name": "mask", "bytes": "mask"}],
      "step": [{"op": "compute", "kernel": "fill", "arrays": ["mask"]}],
      "teardown": [{"op": "free", "name": "mask"}]})",
                    {{"mask", bytes}});
  };
  stored_baselines stored = approved(with_mask(8));
  EXPECT_EQ(judged(with_mask(8), stored).outcome, verdict::pass);
  EXPECT_THAT(raised_in(judged(with_mask(12), stored)), ElementsAre("steady allocated setup"));

  for (baseline* each : {&*stored.portable, &*stored.profile}) {
    for (auto& [measure, values] : each->figures.gauges) values[number::steady].reset();
  }
  const judgement older = judged(with_mask(12), stored, true);
  EXPECT_EQ(older.outcome, verdict::pass);
  EXPECT_THAT(older.notes, testing::Contains(HasSubstr("older than steady")));
}

}  // namespace
}  // namespace vramledger::test
