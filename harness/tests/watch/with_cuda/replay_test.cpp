// The watcher's CUDA half, from traces of driver calls.

#include "support/every_kind.hpp"
#include "support/replayed.hpp"

namespace vramledger::test {
namespace {

TEST_F(replayed, calls_recorded_on_an_h100_give_the_same_figures) {
  expect_exit(3,
              "vramledger exec --name it --json result.json -- replay "
              "$SOURCE/harness/tests/traces/calls/every_kind.trace");
  expect_every_kind(result());
}

TEST_F(replayed, the_context_is_what_the_driver_holds_when_it_is_made_and_not_after) {
  const auto context_when = [&](const std::string& during, const std::string& after) {
    write("trace", "begin cuDevicePrimaryCtxRetain 0 0xc\ncontext_created 0xc 0\n" + during +
                       "end\n" + after);
    expect_exit(3, "vramledger exec --name it --json result.json -- replay trace");
    return result()["context"].get<std::int64_t>();
  };
  const std::int64_t plain = context_when("", "");
  EXPECT_EQ(context_when("hold 0 0x600000\n", ""), plain + 6 * mib);
  EXPECT_EQ(context_when("", "hold 0 0x600000\n"), plain);
  EXPECT_EQ(gauge_named("measured")["left"], 6 * mib);
}

TEST_F(replayed, failed_calls_and_unknown_pointers_change_nothing) {
  play(
      "cuMemAllocManaged 0 0xc 0x1000 64\ncuMemAlloc_v2 2 0xc 0x2000 999\ncuMemFree_v2 1 0xc "
      "0x1000\ncuMemFree_v2 0 0xc 0x7000\n");
  EXPECT_EQ(gauge_named("managed")["left"], 64);
  EXPECT_EQ(gauge_named("allocated")["peak"], 0);
}

TEST_F(replayed, an_address_reused_before_its_free_returns_stays_live) {
  play(
      "cuMemAlloc_v2 0 0xc 0x1000 64\nbegin cuMemFree_v2 0 0xc 0x1000\ncuMemAlloc_v2 0 0xc 0x1000 "
      "100\nend\n");
  EXPECT_EQ(gauge_named("allocated")["peak"], 100);
  EXPECT_EQ(gauge_named("allocated")["left"], 100);
}

TEST_F(replayed, a_reading_during_another_threads_allocation_is_not_counted_twice) {
  play("begin cuMemAlloc_v2 0 0xc 0x200000 0x4000000\nhold 0 0x4000000\npush other\npop\nend\n");
  EXPECT_EQ(gauge_named("measured")["peak"], 0x4000000);
}

TEST_F(replayed, mapped_memory_lives_until_its_last_handle_and_mapping) {
  const std::string shared =
      "cuMemCreate 0 0xc 7 0x200000 1 1\ncuMemMap 0 0xc 0x400000 0x200000 0 7\ncuMemMap 0 0xc "
      "0x600000 0x200000 0 7\n"
      "cuMemRetainAllocationHandle 0 0xc 7 0x400010\ncuMemRelease 0 0xc 7\ncuMemUnmap 0 0xc "
      "0x400000 0x400000\n";
  play(shared);
  EXPECT_EQ(gauge_named("allocated")["left"], 0x200000);
  play(shared + "cuMemRelease 0 0xc 7\n");
  EXPECT_EQ(gauge_named("allocated")["left"], 0);
}

TEST_F(replayed, a_reset_takes_back_plain_blocks_but_not_stream_ordered_ones) {
  play(
      "cuMemAlloc_v2 0 0xc 0x1000 100\ncuMemAllocAsync 0 0xc 0x2000 10 0\ncontext_ending 0xc 0\n"
      "context_created 0xc 0\ncuDevicePrimaryCtxRetain 0 0xc\ncuMemFreeAsync 0 0xc 0x2000 "
      "0\ncuMemAlloc_v2 0 0xc 0x1000 105\ncuMemFree_v2 0 0xc 0x1000\n");
  EXPECT_EQ(gauge_named("allocated")["peak"], 110);
  EXPECT_EQ(gauge_named("allocated")["left"], 100);
}

TEST_F(replayed, growth_that_only_the_driver_sees_fails_in_its_range) {
  const auto steps = [](const std::string& bytes) {
    return repeated("push step\npush launch\nhold 0 " + bytes + "\npop\npop\n", 40);
  };
  play(steps("0"), 0, "--step step --update");
  play(steps("0x200000"), 1, "--step step");
  EXPECT_EQ(finding_of(result(), "growth", "measured")["range"], "step/launch");
}

TEST_F(replayed, a_pool_that_fills_and_empties_does_not_read_as_growth) {
  for (int period = 2; period <= 20; ++period) {
    std::string calls;
    for (int step = 0; step < 60; ++step) {
      calls += "push step\nhold 0 0x2000000\ncuMemAllocAsync 0 0xc " +
               std::to_string(1 + step % period) + " 0x2000000 0\n";
      for (int block = 1; step % period == period - 1 && block <= period; ++block)
        calls += "cuMemFreeAsync 0 0xc " + std::to_string(block) + " 0\nhold 0 -0x2000000\n";
      calls += "pop\n";
    }
    play(calls, 3, "--step step");
    EXPECT_EQ(gauge_named("measured")["growth"], 0) << period;
  }
}

TEST_F(replayed, a_run_that_breaks_off_never_passes_and_shows_what_was_live) {
  const std::string start =
      repeated("push step\npop\n", 40) + "push solve\ncuMemAlloc_v2 0 0xc 0x1000 4096\n";
  play(start, 0, "--step step --update");
  play(start, 0, "--step step");
  for (const auto& [end, cause] : {std::pair{"abort", "signal 6"},
                                   {"hang", "timed out"},
                                   {"fatal", "fatal error"},
                                   {"detach", "detached CUPTI"}}) {
    EXPECT_THAT(
        play(start + end, 3, "--step step --timeout 3"),
        testing::AllOf(HasSubstr(cause), testing::ContainsRegex("solve .* 1 block, 4 KiB")));
  }
  EXPECT_THAT(play(start + "_exit", 3, "--step step"), HasSubstr("_exit"));
  play(start + "cuMemAlloc_v2 0 0xc 0x9000 1\n_exit", 1, "--step step");
  play(start + "_exit", 1, "--step step --update");
}

TEST_F(replayed, a_step_range_that_never_comes_or_comes_too_seldom_never_passes) {
  const std::string calls = repeated("push TIMESTEP\npop\n", 9);
  EXPECT_THAT(play(calls, 3, "--step step"),
              HasSubstr("never came. These look like steps: --step TIMESTEP (9 calls)"));
  play(calls, 1, "--step step --update");
  play(calls, 1, "--step TIMESTEP --warmup 5 --update");
  play(calls, 1, "--step TIMESTEP --steps 10 --update");
  play(calls, 0, "--update");
  EXPECT_THAT(play(calls, 0), HasSubstr("these look like steps: --step TIMESTEP"));
}

}  // namespace
}  // namespace vramledger::test
