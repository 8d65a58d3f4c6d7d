// Finding the step in recordings of real programs, and in shapes that could mislead.
#include <fmt/core.h>

#include <set>
#include <sstream>

#include "measure/summary/summary.hpp"
#include "support/model_run.hpp"
#include "watch/core/watcher.hpp"

namespace vramledger::test {
namespace {

// Plays lines of fixtures/sequences/README.md to a watcher. Each owner is named for its stack.
class sequence_player : public sandbox {
 protected:
  // "gemm.2" is a variant of "gemm".
  static events::launch launch_of(std::string_view name) {
    return {.kernel = name.substr(0, name.find('.')), .variant = stable_hash(name)};
  }

  measurement play(const std::string& sequence, const step_search& search = {}) {
    const temporary_folder ledger_folder;
    watcher core({.folder = ledger_folder.path()});
    const auto thread = std::make_shared<watched_thread>();
    std::istringstream words(sequence);
    for (std::string verb, name; words >> verb >> name;) {
      intake in(core, *thread);
      if (verb == "L") in.emit(launch_of(name));
      if (verb == "F") in.emit(events::release{{std::stoull(name)}});
      if (verb != "A") continue;
      std::int64_t bytes = 0;
      std::string stack;
      words >> bytes >> stack;
      const std::array<named_frame, 1> frames{{{stack}}};
      in.emit(events::acquire{
          .key = {std::stoull(name)}, .bytes = bytes, .origin = {.frames = frames}});
    }
    file_bytes_ = file_size(*std::filesystem::directory_iterator(ledger_folder.path()));
    stack_namer namer(core.tables().stacks, nullptr);
    return summarize(core.tables().ledger, core.tables().ranges, 0,
                     {.namer = &namer, .search = search});
  }

  // Each step takes a block that it keeps, and one that it frees. All is freed in the last.
  static std::string leaking_loop(int steps, const std::string& kernels = "L flux L update ") {
    std::string sequence;
    for (int step = 1; step <= steps; ++step)
      sequence += "A 0 64 work A " + std::to_string(step) + " 100 leak " + kernels + "F 0 ";
    for (int step = 1; step <= steps; ++step) sequence += "F " + std::to_string(step) + " ";
    return sequence;
  }

  std::uintmax_t file_bytes_ = 0;
};

struct real_sequence {
  std::string name;
  std::int64_t steps = 0;
  std::string leaking_stack;
  double least_growth = 0;  // in a true step, or else at each call
  double most_growth = 0;
};

void PrintTo(const real_sequence& recorded, std::ostream* out) {
  *out << recorded.name;
}

class recorded_program : public sequence_player,
                         public testing::WithParamInterface<real_sequence> {};

TEST_P(recorded_program, has_its_step_found_and_grows_only_where_it_leaks) {
  const real_sequence& expected = GetParam();
  const measurement found = play(
      expect_exit(0, "zcat $SOURCE/harness/tests/fixtures/sequences/" + expected.name + ".txt.gz"));
  ASSERT_GT(found.window, 0);
  EXPECT_TRUE(found.steps % expected.steps == 0 || expected.steps % found.steps == 0)
      << found.steps;
  const measured_run whole{.is_program = true, .figures = found};
  const judgement verdict = judged(whole);
  if (expected.leaking_stack.empty()) {
    EXPECT_THAT(raised_in(verdict), testing::IsEmpty());
    EXPECT_EQ(found[gauge::allocated][number::growth], 0);
    EXPECT_FALSE(approve(whole, {}, {}).refused());
    return;
  }
  ASSERT_THAT(raised_in(verdict), testing::ElementsAre("growth allocated "));
  EXPECT_EQ(verdict.findings[0].suspects.at(0).name, expected.leaking_stack);
  const double growth = verdict.findings[0].value * static_cast<double>(found.steps) /
                        static_cast<double>(expected.steps);
  EXPECT_GE(growth, expected.least_growth);
  EXPECT_LE(growth, expected.most_growth);
}

// AMReX grows by 8 MiB at each call, and not in every window. Numba frees in batches.
INSTANTIATE_TEST_SUITE_P(
    sequences, recorded_program,
    testing::Values(
        real_sequence{"clover-512", 40}, real_sequence{"clover-leak", 40, "56", 2048, 2048},
        real_sequence{"clover-128", 40}, real_sequence{"clover-200", 40},
        real_sequence{"clover-256", 40}, real_sequence{"clover-384", 40},
        real_sequence{"clover-640", 40}, real_sequence{"clover-3840", 40},
        real_sequence{"lulesh-20", 40}, real_sequence{"lulesh-24", 40},
        real_sequence{"lulesh-31", 40}, real_sequence{"lulesh-48", 40},
        real_sequence{"lulesh-56", 40}, real_sequence{"lulesh-100", 40},
        real_sequence{"lulesh-40", 40}, real_sequence{"lulesh-leak", 40, "54", 512'000, 512'000},
        real_sequence{"miniweather-a", 48}, real_sequence{"miniweather-b", 48},
        real_sequence{"miniweather-c", 48}, real_sequence{"miniweather-leak", 48, "3", 6300, 6500},
        real_sequence{"amrex", 40}, real_sequence{"amrex-leak", 40, "6", 8 * mib, 8 * mib},
        real_sequence{"torch-cnn", 60}, real_sequence{"torch-async", 60},
        real_sequence{"torch-async-leak", 60, "17", 4, 4}, real_sequence{"torch-lm", 60},
        real_sequence{"jax", 60}, real_sequence{"generate", 32}, real_sequence{"numba", 60},
        real_sequence{"numba-leak", 60, "0", 0.7 * mib, 1.3 * mib}));

using recorded_runs = sequence_player;

// OpenACC frees a kernel's arguments whenever the GPU gets to them.
TEST_F(recorded_runs, of_one_program_pass_each_others_baselines) {
  std::vector<measured_run> runs;
  for (const std::string name : {"a", "b", "c"}) {
    runs.push_back(
        {.is_program = true,
         .figures = play(expect_exit(
             0, "zcat $SOURCE/harness/tests/fixtures/sequences/miniweather-" + name + ".txt.gz"))});
  }
  for (const measured_run& stored : runs) {
    for (const measured_run& later : runs)
      EXPECT_THAT(raised_in(judged(later, approved(stored))), testing::IsEmpty());
  }
}

using made_up_program = sequence_player;

TEST_F(made_up_program, leaks_exactly_at_any_length_in_the_same_space) {
  std::set<std::uintmax_t> sizes;
  for (const int steps : {8, 9, 40, 113, 1000, 10'000, 100'000}) {
    const measurement found = play(leaking_loop(steps));
    EXPECT_EQ(found.steps, steps);
    EXPECT_EQ(found[gauge::allocated][number::growth], 100) << steps;
    sizes.insert(file_bytes_);
  }
  EXPECT_EQ(sizes.size(), 1);
  EXPECT_EQ(play(leaking_loop(7)).steps, 0);
}

TEST_F(made_up_program, shows_a_leak_on_one_step_in_ten_whichever_step_that_is) {
  for (int first = 0; first < 10; ++first) {
    std::string sequence;
    for (int step = 0; step < 40; ++step)
      sequence +=
          (step % 10 == first ? "A " + std::to_string(step) + " 100 leak " : "") + "L flux ";
    EXPECT_EQ(play(sequence)[gauge::allocated][number::growth], 10) << first;
  }
}

TEST_F(made_up_program, that_makes_a_late_workspace_around_a_launch_does_not_grow) {
  for (int late = 1; late < 40; ++late) {
    const measurement found =
        play(repeated("L flux ", late - 1) + "A 1 100 work L flux A 2 100 work " +
             repeated("L flux ", 40 - late));
    EXPECT_EQ(found[gauge::allocated][number::growth], 0) << late;
  }
}

TEST_F(made_up_program, is_not_misled_by_loops_before_inside_or_after_the_steps) {
  const std::string tuning = repeated("L tune ", 20'000);
  const std::string output = repeated("L pack ", 3000);
  const std::string solver =
      "L flux L update L limit " + repeated("L dot L axpy L spmv L norm ", 25);
  for (const std::string& sequence :
       {tuning + leaking_loop(40), leaking_loop(40, "L a L b L c L d L e L f ") + output,
        leaking_loop(40, solver)}) {
    const measurement found = play(sequence);
    EXPECT_EQ(found.steps, 40);
    EXPECT_EQ(found[gauge::allocated][number::growth], 100);
  }
}

TEST_F(made_up_program, takes_the_time_step_and_not_the_rebuild_inside_it) {
  const std::string rebuild = "L wrap L count L scan L fill L list L save ";
  for (const auto& [steps, period] :
       {std::pair{400, 7}, {400, 8}, {200, 20}, {100, 20}, {60, 20}}) {
    std::string in_the_middle;
    std::string at_the_start;
    for (int step = 0; step < steps; ++step) {
      in_the_middle += "L kick L drift " + (step % period == 0 ? rebuild : "") + "L force ";
      at_the_start +=
          (step % period == 0 ? "L find_neighbors " + rebuild : "") + "L kick L drift L force ";
    }
    EXPECT_EQ(play(in_the_middle).steps, steps) << period;
    EXPECT_EQ(play(at_the_start).steps, steps) << period;
    const std::string forces = "L wrap_all L clear L pairs L bonds ";
    const std::string step = fmt::format("L drift {}L kick ", forces);
    EXPECT_EQ(play(forces + repeated(step, steps)).steps, steps);
  }
}

TEST_F(made_up_program, takes_neither_its_layers_nor_a_call_in_its_first_steps_for_the_step) {
  const std::string step = "L embed " + repeated("L gemm L norm ", 12) + "L loss L seed " +
                           repeated("L gemm_back L norm_back ", 12) + "L adam ";
  EXPECT_EQ(play(repeated(step, 40)).steps, 40);
  const std::string sweep = "L scale L add L clamp ";
  EXPECT_EQ(
      play(repeated(sweep + "L init L bias L noise L gemm L sum ", 6) + repeated(sweep, 34)).steps,
      40);
}

TEST_F(made_up_program, with_more_loops_than_buckets_keeps_its_step_exact) {
  std::string others;
  for (int loop = 0; loop < 300; ++loop) others += repeated("L " + lettered(loop) + " ", 40);
  const measurement found =
      play(others + leaking_loop(100, "L u L v L w ") + repeated("L pack ", 9));
  EXPECT_EQ(found.steps, 100);
  EXPECT_EQ(found[gauge::allocated][number::growth], 100);
}

TEST_F(made_up_program, counts_the_variant_that_tuning_chose_and_not_those_that_it_tried) {
  for (const int candidates : {12, 18}) {
    std::string tuning;
    for (int tried = 0; tried < candidates; ++tried)
      tuning += repeated("L delay L check L check L gemm." + std::to_string(tried) + " ", 2);
    const measurement found = play(tuning + leaking_loop(60, "L gemm.chosen "));
    EXPECT_EQ(found.steps, 60);
    EXPECT_EQ(found[gauge::allocated][number::growth], 100);
  }
}

TEST_F(made_up_program, that_only_fills_its_arrays_has_no_loop) {
  std::string sequence;
  for (int array = 0; array < 30; ++array)
    sequence += "A " + std::to_string(array) + " 4096 " + lettered(array) + " L fill ";
  const measurement found = play(sequence + "L solve");
  EXPECT_EQ(found.steps, 0);
  EXPECT_EQ(found.timeline.at(gauge::allocated).back().high, 30 * 4096);
}

TEST_F(made_up_program, keeps_its_baselines_step_when_new_kernels_would_outvote_it) {
  const std::string sequence = leaking_loop(40, "L flux " + repeated("L a L b L c L d ", 2));
  EXPECT_EQ(play(sequence).steps, 80);
  const measurement found = play(sequence, {.stored = repeated_kernel{"flux", 40}});
  EXPECT_EQ(found.steps, 40);
  EXPECT_EQ(found[gauge::allocated][number::growth], 100);
}

}  // namespace
}  // namespace vramledger::test
