#include <gtest/gtest.h>

#include <functional>

#include "ledger/private_ledger.hpp"
#include "measure/summary/summary.hpp"

namespace vramledger::test {
namespace {

using level_at_step = std::function<std::int64_t(std::int64_t)>;

measurement follow(const level_at_step& level, std::int64_t steps, const step_plan& plan) {
  private_ledger own({plan});
  for (std::int64_t step = 0; step < steps; ++step) {
    own.sink.take(events::step::begins);
    own.sink.take(events::acquire{.key = {1}, .bytes = 1 + level(step)});
    own.sink.take(events::step::ends);
  }
  return summarize(*own.state, *own.range_rows, 0);
}

// The rule is the same whether or not the number of steps is known ahead.
class growth_rule : public testing::TestWithParam<bool> {
 protected:
  static figures of(const level_at_step& level, std::int64_t steps = 40,
                    std::optional<std::int64_t> warmup = {}) {
    return follow(level, steps,
                  {GetParam() ? std::optional(steps) : std::nullopt, warmup})[gauge::allocated];
  }
  static figure growth_of(const level_at_step& level, std::int64_t steps = 40) {
    return of(level, steps)[number::growth];
  }
};

TEST_P(growth_rule, a_steady_leak_gives_its_size) {
  for (const std::int64_t steps : {8, 40, 128, 129, 1000, 123'457}) {
    const figures found = of([](std::int64_t step) { return 777 * step; }, steps);
    EXPECT_EQ(found[number::growth], 777) << steps;
    EXPECT_FALSE(found.uneven) << steps;
  }
}

TEST_P(growth_rule, a_leak_on_one_step_in_ten_shows_in_every_phase) {
  for (int phase = 0; phase < 10; ++phase) {
    EXPECT_EQ(growth_of([&](std::int64_t step) { return 1000 * ((step + phase) / 10); }), 100)
        << phase;
  }
}

TEST_P(growth_rule, a_sawtooth_of_up_to_twenty_steps_gives_zero) {
  for (int period = 1; period <= 20; ++period) {
    for (int phase = 0; phase < period; ++phase) {
      EXPECT_EQ(growth_of([&](std::int64_t step) { return 1000 * ((step + phase) % period); }), 0)
          << period << " " << phase;
    }
  }
}

TEST_P(growth_rule, a_cache_that_is_full_by_step_twenty_gives_zero) {
  for (std::int64_t entries = 1; entries <= 21; ++entries) {
    EXPECT_EQ(growth_of([&](std::int64_t step) { return 64 * std::min(step + 1, entries); }), 0)
        << entries;
  }
  EXPECT_GT(growth_of([](std::int64_t step) { return 64 * std::min<std::int64_t>(step + 1, 22); }),
            0);
}

TEST_P(growth_rule, frees_that_lag_by_up_to_twenty_give_zero) {
  for (std::int64_t lag = 1; lag <= 20; ++lag) {
    EXPECT_EQ(growth_of([&](std::int64_t step) {
                return 256 * (step + 1 - std::max<std::int64_t>(0, step + 1 - lag));
              }),
              0)
        << lag;
  }
}

TEST_P(growth_rule, one_late_workspace_is_a_late_allocation) {
  for (int arrival = 0; arrival < 40; ++arrival) {
    const figures found = of([&](std::int64_t step) { return step >= arrival ? 5000 : 0; });
    EXPECT_EQ(found[number::growth], 0) << arrival;
    EXPECT_EQ(found.late_rise, arrival > 10 && arrival <= 30 ? 5000 : 0) << arrival;
  }
}

TEST_P(growth_rule, two_late_workspaces_read_as_uneven_growth_until_the_warmup_covers_them) {
  const level_at_step level = [](std::int64_t step) {
    return (step >= 15 ? 5000 : 0) + (step >= 25 ? 5000 : 0);
  };
  EXPECT_EQ(of(level)[number::growth], 500);
  EXPECT_TRUE(of(level).uneven);
  EXPECT_EQ(of(level, 40, 25)[number::growth], 0);
}

TEST_P(growth_rule, a_long_warmup_leaves_its_last_steps_exact) {
  EXPECT_EQ(of([](std::int64_t step) { return step < 9990 ? 0 : 3 * (step - 9990); }, 10'002,
               9990)[number::growth],
            3);
}

TEST_P(growth_rule, windows_need_two_steps_each) {
  EXPECT_EQ(growth_of([](std::int64_t step) { return step; }, 6), std::nullopt);
  EXPECT_EQ(growth_of([](std::int64_t step) { return step; }, 7), 1);
  EXPECT_EQ(of([](std::int64_t step) { return step; }, 40, 50)[number::growth], std::nullopt);
}

TEST_P(growth_rule, the_timeline_is_bounded_and_keeps_its_peak) {
  constexpr std::int64_t steps = 100'000;
  const auto points = follow([](std::int64_t step) { return step == 61'234 ? 999'999 : step; },
                             steps, {GetParam() ? std::optional(steps) : std::nullopt})
                          .timeline.at(gauge::allocated);
  EXPECT_LE(points.size(), 160);
  EXPECT_EQ(points.back().steps, steps);
  EXPECT_EQ(std::ranges::max(points, {}, &timeline_point::high).high, 1'000'000);
}

INSTANTIATE_TEST_SUITE_P(steps, growth_rule, testing::Bool(),
                         [](const auto& known) { return known.param ? "planned" : "open_ended"; });

}  // namespace
}  // namespace vramledger::test
