// The ledger against a reference that keeps everything and works each figure out from scratch.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "ledger/private_ledger.hpp"
#include "measure/summary/summary.hpp"

namespace vramledger::test {
namespace {

struct naive_block {
  std::string path;
  gauge measure;
  std::int64_t bytes;
};

using naive_state = std::map<std::uint64_t, naive_block>;

struct naive_history {
  std::vector<naive_state> after_each_event{{}};
  std::vector<naive_state> after_each_step;
  naive_state at_setup;

  [[nodiscard]] figures of(const std::string& path, gauge measure) const {
    const auto level = [&](const naive_state& live) {
      double sum = 0;
      for (const auto& [address, each] : live)
        sum += each.measure == measure && is_within(each.path, path)
                   ? static_cast<double>(each.bytes)
                   : 0;
      return sum;
    };
    figures expected;
    expected[number::setup] = level(at_setup);
    expected[number::left] = level(after_each_event.back());
    for (const naive_state& live : after_each_event)
      expected[number::peak] = std::max(expected.or_zero(number::peak), level(live));
    const std::size_t steps = after_each_step.size();
    const std::size_t length = (steps - steps / 4) / 3;
    std::array<double, 3> lowest{1e18, 1e18, 1e18};
    for (std::size_t back = 0; back < 3 * length; ++back) {
      lowest[2 - back / length] =
          std::min(lowest[2 - back / length], level(after_each_step[steps - 1 - back]));
    }
    expected[number::steady] = lowest[2];
    expected[number::growth] = std::max(
        0.0, std::min(lowest[1] - lowest[0], lowest[2] - lowest[1]) / static_cast<double>(length));
    return expected;
  }
};

void compare_with_reference(unsigned seed) {
  std::mt19937 random(seed);
  const bool is_planned = seed % 2 == 0;
  const std::int64_t steps = 7 + static_cast<std::int64_t>(random() % (is_planned ? 300 : 122));
  const std::array<std::string, 6> paths{"", "a", "a/b", "a/b/c", "a/bb", "d"};
  private_ledger own({.plan = {is_planned ? std::optional(steps) : std::nullopt},
                      .sizes = {2 * mib, 32 * mib},
                      .policy = between_readings::follow_blocks});
  ledger& sink = own.sink;
  sink.take(events::bare_context{});
  naive_history history;

  const auto some_events = [&] {
    for (auto count = random() % 5; count > 0; --count) {
      const std::uint64_t address = (1 + random() % 30) * 512 * kib;
      naive_state live = history.after_each_event.back();
      if (live.erase(address) > 0) history.after_each_event.push_back(live);
      if (random() % 3 == 0) {
        sink.take(events::release{{address}});
        continue;
      }
      const naive_block& made = live[address] = {
          paths[random() % paths.size()], random() % 4 == 0 ? gauge::pinned : gauge::allocated,
          static_cast<std::int64_t>(1 + random() % (3 * mib))};
      const range_id range =
          made.path.empty() ? root_range : own.ranges.enter(root_range, made.path).range;
      const backing backed = made.measure == gauge::pinned ? backing::none
                             : random() % 2 == 0           ? backing::packed
                                                           : backing::mem_pool;
      sink.take(events::acquire{.key = {address},
                                .bytes = made.bytes,
                                .measure = made.measure,
                                .backed = backed,
                                .origin = {.position = {range}}});
      history.after_each_event.push_back(live);
    }
  };
  some_events();
  history.at_setup = history.after_each_event.back();
  for (std::int64_t step = 0; step < steps; ++step) {
    sink.take(events::step::begins);
    some_events();
    sink.take(events::step::ends);
    history.after_each_step.push_back(history.after_each_event.back());
  }
  some_events();

  const measurement found = summarize(*own.state, *own.range_rows, 0);
  for (const gauge measure : {gauge::allocated, gauge::pinned}) {
    figures total = found[measure];
    EXPECT_THAT(
        *std::exchange(total[number::step_peak], std::nullopt),
        testing::AllOf(testing::Ge(*total[number::steady]), testing::Le(*total[number::peak])));
    EXPECT_EQ(total.values, history.of("", measure).values);
    for (const range_figures& range : found.ranges) {
      if (range.gauges.contains(measure)) {
        EXPECT_EQ(range.gauges.at(measure).values, history.of(range.path, measure).values)
            << range.path;
      }
    }
    double at_peak = 0;
    for (const block_group& group : found.blocks)
      at_peak += group.measure == measure ? group.at_peak : 0;
    EXPECT_EQ(at_peak, found[measure][number::peak]);
  }
  // What the breakdown leaves for `allocated` is a level that the gauge really had.
  const double allocated_then = breakdown_of(found).at(0).bytes;
  EXPECT_TRUE(std::ranges::any_of(history.after_each_event, [&](const naive_state& live) {
    return allocated_then ==
           naive_history{{live}, std::vector(8, live), live}.of("", gauge::allocated)[number::left];
  }));
}

TEST(ledger_property, matches_a_naive_reference) {
  for (unsigned seed = 0; seed < 40 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    compare_with_reference(seed);
  }
}

}  // namespace
}  // namespace vramledger::test
