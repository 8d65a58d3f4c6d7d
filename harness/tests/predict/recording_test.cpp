// From traces to scripts: real programs' sequences, and each shape of code beside its twin.
#include <cmath>
#include <sstream>

#include "support/traced_program.hpp"

namespace vramledger::test {
namespace {

using block_list = std::vector<std::uint64_t>;

const param_ranges small_sizes{{"n", "64..512"}};

class recorded_sequences : public sandbox {
 protected:
  // Plays fixtures/sequences/NAME-SIZE, or with no size NAME.
  test_program program_named(const std::string& name) {
    return [this, name](traced_gpu& gpu, const param_values& size) {
      const std::string file = size.empty() ? name : name + "-" + std::to_string(size.at("n"));
      std::istringstream words(
          expect_exit(0, "zcat $SOURCE/harness/tests/fixtures/sequences/" + file + ".txt.gz"));
      for (std::string verb, subject; words >> verb >> subject;) {
        std::int64_t bytes = 0;
        std::string stack;
        if (verb == "L") gpu.launch(subject);
        if (verb == "F") gpu.free(std::stoull(subject));
        if (verb == "A" && words >> bytes >> stack)
          gpu.alloc("array" + lettered(std::stoi(stack)), bytes);
      }
    };
  }
};

TEST_F(recorded_sequences, of_cloverleaf_give_the_peak_of_a_large_run_to_the_byte) {
  const test_program clover = program_named("clover");
  const std::string text = recorded_case_of(clover, {{"n", "128,200,256,384,512,640"}});
  EXPECT_EQ(predicted_peak(text, {{"n", 3840}}), true_peak_of(clover, {{"n", 3840}}));
  EXPECT_THAT(text, Not(HasSubstr("approximate")));
  EXPECT_THAT(text, HasSubstr("\"8 * (n + 4) * (n + 5)\""));
  EXPECT_THAT(text, HasSubstr("\"if\": \"step % 10 == 9\""));
  EXPECT_EQ(staleness_text(text, clover), "");
}

TEST_F(recorded_sequences, of_lulesh_give_the_peak_of_a_large_run_to_the_byte) {
  const test_program lulesh = program_named("lulesh");
  const std::string text = recorded_case_of(lulesh, {{"n", "20,24,31,40,48,56"}});
  EXPECT_EQ(predicted_peak(text, {{"n", 100}}), true_peak_of(lulesh, {{"n", 100}}));
  EXPECT_THAT(text, Not(HasSubstr("approximate")));
  EXPECT_THAT(text, HasSubstr("\"min(8 * ((n * n * n + 127) / 128), 8192)\""));
}

TEST_F(recorded_sequences, of_one_size_keep_their_peaks_and_their_leaks) {
  for (const std::string name : {"clover-leak", "lulesh-leak", "miniweather-a", "miniweather-leak",
                                 "numba", "torch-cnn", "generate"}) {
    const test_program code = program_named(name);
    const std::string text = recorded_case_of(code, {});
    const std::int64_t steps = traced_run_of(code, {}).trace->steps;
    const measured_run result = predict(case_file({"case.json", text}).instantiate({}, steps),
                                        load_model_profile(default_model))
                                    .result;
    const auto peak = static_cast<double>(true_peak_of(code, {}));
    EXPECT_NEAR(result.figures[gauge::allocated].or_zero(number::peak), peak,
                is_approximate(result) ? peak / 100 : 0)
        << name;
    EXPECT_EQ(result.figures[gauge::allocated][number::growth] > 0, name.ends_with("-leak"))
        << name;
  }
}

TEST_F(recorded_sequences, whose_frees_vary_with_timing_are_not_stale) {
  const std::string text = recorded_case_of(program_named("miniweather-a"), {});
  EXPECT_EQ(staleness_text(text, program_named("miniweather-b")), "");
  EXPECT_EQ(staleness_text(text, program_named("miniweather-c")), "");
}

// Its kernel runs among temporaries, it reports every tenth step, and it keeps a history until
// then.
test_program solver_of(int steps) {
  return [steps](traced_gpu& gpu, const param_values& size) {
    const std::int64_t n = size.at("n");
    const std::uint64_t state = gpu.alloc("state", 8 * n * n);
    block_list history;
    for (int step = 1; step <= steps; ++step) {
      if (step == 1) gpu.alloc("plan", 4096);
      const std::uint64_t flux = gpu.alloc("flux", 16 * n * (n + 1));
      gpu.launch();
      gpu.free(flux);
      history.push_back(gpu.alloc("history", 8 * n));
      if (step % 10 != 0) continue;
      gpu.temporary("report", 32 * n * n);
      gpu.free(std::exchange(history, {}));
    }
    gpu.free(state);
  };
}

TEST(recording, is_the_same_with_ten_times_the_steps) {
  const std::string text = recorded_case_of(solver_of(40), small_sizes);
  EXPECT_EQ(recorded_case_of(solver_of(400), small_sizes), text);
  EXPECT_EQ(recorded_case_of(solver_of(20), small_sizes), text);
  EXPECT_EQ(recorded_case_of(solver_of(45), small_sizes), text);
  EXPECT_EQ(predicted_peak(text, {{"n", 20'001}}), true_peak_of(solver_of(40), {{"n", 20'001}}));
  const json written = json::parse(text);
  EXPECT_EQ(written["step"][0]["name"], "flux");
  EXPECT_EQ(
      written["step"].back(),
      json::parse(R"({"op": "free", "name": "history", "which": "all", "if": "step % 10 == 9"})"));
  EXPECT_EQ(written["teardown"], json::parse(R"([{"op": "free", "name": "state"}])"));
}

TEST(recording, runs_enough_steps_for_a_rarer_one) {
  const test_program code = [](traced_gpu& gpu, const param_values& size) {
    for (int step = 1; step <= 200; ++step) {
      gpu.launch();
      if (step % 50 == 0) gpu.temporary("checkpoint", 8 * size.at("n"));
    }
  };
  EXPECT_EQ(predicted_peak(recorded_case_of(code, small_sizes), {{"n", 1000}}), 8000);
}

// With no line between them: a loop over a table of sizes, inside one over the species.
TEST(recording, counts_arrays_that_follow_a_param) {
  const test_program code = [](traced_gpu& gpu, const param_values& size) {
    block_list all;
    for (std::int64_t species = 0; species < size.at("species"); ++species) {
      for (const int width : {8, 4, 24}) all.push_back(gpu.alloc("field", width * size.at("n")));
    }
    for (std::int64_t level = 1; level < size.at("species"); ++level)
      all.push_back(gpu.alloc("moments", 8 * level * size.at("n")));
    gpu.free(all);
  };
  const std::string text = recorded_case_of(code, {{"n", "64..512"}, {"species", "1..6"}});
  EXPECT_THAT(text, HasSubstr(R"({"op": "repeat", "times": "species", "do": [)"));
  EXPECT_THAT(text, HasSubstr(R"({"op": "repeat", "times": "species - 1", "as": "i", "do": [)"));
  const param_values large{{"n", 100'003}, {"species", 53}};
  EXPECT_EQ(predicted_peak(text, large), true_peak_of(code, large));
}

TEST(recording, has_the_programs_ranges_and_marked_steps) {
  const test_program code = [](traced_gpu& gpu, const param_values& size) {
    for (int step = 0; step < 12; ++step) {
      gpu.emit(events::step::begins);
      const std::string name = "stage " + std::to_string(step);
      gpu.emit(events::range_begin{.name = name});
      const std::uint64_t outer = gpu.alloc("rhs", 8 * size.at("n"));
      gpu.emit(events::range_begin{.name = "halo {x}"});
      for (int side = 0; side < 6; ++side) gpu.temporary("buffer", size.at("n"));
      gpu.emit(events::range_end{});
      gpu.free(outer);
      gpu.emit(events::range_end{});
      gpu.emit(events::step::ends);
    }
  };
  const std::string text = recorded_case_of(code, small_sizes);
  EXPECT_THAT(text, HasSubstr(R"({"op": "repeat", "times": 6, "do": [)"));
  const measured_run result = predicted(text, {{"n", 1000}});
  EXPECT_EQ(result.figures.ranges.back().path, "step/stage */halo {x}");
  EXPECT_EQ(figures_of(result.figures.ranges.back().gauges, gauge::allocated)[number::peak], 1000);
}

TEST(recording, is_exact_beside_iterations_whose_count_follows_nothing) {
  const test_program code = [](traced_gpu& gpu, const param_values& size) {
    const std::int64_t n = size.at("n");
    std::uint64_t field = gpu.alloc("field", 8 * n * n);
    if (n > 256) gpu.alloc("coarse", 2 * n * n);
    for (std::int64_t step = 0; step < 20 + n % 7; ++step) {
      gpu.launch();
      for (std::int64_t turn = 0; turn < 2 + (step * n) % 5; ++turn)
        gpu.temporary("residual", 8 * n);
      gpu.free(std::exchange(field, gpu.alloc("next", 8 * n * n)));
    }
    gpu.free(field);
  };
  const std::string text = recorded_case_of(code, small_sizes);
  EXPECT_FALSE(is_approximate(predicted(text, {}))) << text;
  for (const std::int64_t n : {100, 9001})
    EXPECT_EQ(predicted_peak(text, {{"n", n}}), true_peak_of(code, {{"n", n}}));
}

TEST(recording, runs_further_sizes_until_one_formula_is_left) {
  const test_program code = [](traced_gpu& gpu, const param_values& size) {
    const std::int64_t cells = size.at("nx") * size.at("ny");
    gpu.alloc("with_header", round_up(8 * cells + 16, 256));
    gpu.alloc("pitched", round_up(4 * (size.at("nx") + 2), 512) * size.at("ny"));
    if (cells > 32'768) gpu.alloc("coarse", cells);
  };
  const std::string text = recorded_case_of(code, {{"nx", "64..512"}, {"ny", "64..512"}});
  for (const char* part :
       {"round_up(8 * nx * ny + 16, 256)", "4 * ny * round_up(nx + 2, 128)", "nx * ny > 32768"})
    EXPECT_THAT(text, HasSubstr(part));
}

TEST(recording, marks_only_the_size_that_follows_no_formula) {
  const test_program code = [](traced_gpu& gpu, const param_values& size) {
    const auto n = static_cast<double>(size.at("n"));
    gpu.alloc("grid", 8 * size.at("n") * size.at("n"));
    gpu.alloc("tree", std::llround(64 * n * std::log2(n)));
  };
  const std::string text = recorded_case_of(code, small_sizes);
  const json setup = json::parse(text)["setup"];
  EXPECT_FALSE(setup[0].contains("approximate"));
  EXPECT_TRUE(setup[1].contains("approximate"));
  EXPECT_THAT(predicted(text, {}).sizes->why_approximate,
              HasSubstr("no formula gives the size of tree (code.cpp:"));
  EXPECT_GE(predicted_peak(text, {{"n", 512}}), true_peak_of(code, {{"n", 512}}));
  EXPECT_THAT(refusal_of(code, {{"n", "64,100,200,512"}}),
              HasSubstr("too few sizes: 4 runs cannot confirm a formula for tree"));
}

TEST(recording, outlines_levels_whose_count_follows_no_formula) {
  const test_program multigrid = [](traced_gpu& gpu, const param_values& size) {
    for (std::int64_t n = size.at("n"); n > 2; n /= 2) gpu.alloc("level", 8 * n * n);
  };
  const std::string text = recorded_case_of(multigrid, small_sizes);
  EXPECT_TRUE(is_approximate(predicted(text, {})));
  const auto peak = static_cast<double>(true_peak_of(multigrid, {{"n", 16'384}}));
  EXPECT_NEAR(static_cast<double>(predicted_peak(text, {{"n", 16'384}})), peak, peak / 50);
}

TEST(recording, refuses_runs_in_different_orders_but_not_frees) {
  const auto program_with = [](bool swaps_allocations) -> test_program {
    return [=](traced_gpu& gpu, const param_values& size) {
      const std::int64_t n = size.at("n");
      const bool swaps = swaps_allocations && n % 2 == 1;
      block_list made{gpu.alloc(swaps ? "v" : "u", 8 * n), gpu.alloc(swaps ? "u" : "v", 8 * n)};
      if (n % 3 == 0) std::swap(made[0], made[1]);
      gpu.free(made);
    };
  };
  EXPECT_THAT(refusal_of(program_with(true), small_sizes),
              HasSubstr("the runs allocate in different orders"));
  EXPECT_EQ(predicted_peak(recorded_case_of(program_with(false), small_sizes), {{"n", 1000}}),
            16'000);

  const test_program shuffled = [](traced_gpu& gpu, const param_values& size) {
    for (std::int64_t turn = 0; turn < 3; ++turn)
      gpu.alloc("table", size.at("n") << ((turn + size.at("n") * 5 / 7) % 3));
  };
  EXPECT_THAT(refusal_of(shuffled, small_sizes), HasSubstr("makes its blocks in another order"));
}

TEST(recording, refuses_a_param_that_changes_nothing) {
  EXPECT_THAT(refusal_of(solver_of(12), {{"n", "64..512"}, {"seed", "1..9"}}),
              HasSubstr("the param \"seed\" changes nothing"));
}

// At the recorded batches the optimizer sets the peak, and at large ones the forward pass does.
test_program training_with(int more_activations, const std::string& name = "hidden") {
  return [=](traced_gpu& gpu, const param_values& size) {
    const std::int64_t batch = size.at("batch");
    std::int64_t made = 0;
    const auto tensor = [&](const std::string& line, std::int64_t bytes) {
      return gpu.tensor(
          line, bytes + (++made % 9 * batch % 11 == 0 ? 256 * kib : 0));  // an unsplit block
    };
    gpu.tensor("model", 400 * mib);
    for (int step = 0; step < 12; ++step) {
      made = 0;
      block_list activations;
      block_list gradients;
      for (int layer = 0; layer < 8 + more_activations; ++layer)
        activations.push_back(tensor(name, batch * mib));
      for (int layer = 0; !activations.empty(); ++layer) {
        if (batch > 10) gpu.free(tensor("backward", 4096));  // the workspace of another kernel
        if (layer < 8) gradients.push_back(tensor("backward", 50 * mib));
        gpu.free(activations.back());
        activations.pop_back();
      }
      gpu.free(gpu.tensor("optimizer", 400 * mib));
      gpu.emit(events::launch{.is_framework_step = true});
      gpu.free(gradients);
    }
  };
}

TEST(recording, of_tensors_finds_the_moment_that_peaks_only_at_large_batches) {
  const std::string text = recorded_case_of(training_with(0), {{"batch", "4..32"}});
  for (const std::int64_t batch : {16, 256, 2048}) {
    const auto peak = static_cast<double>(true_peak_of(training_with(0), {{"batch", batch}}));
    EXPECT_NEAR(static_cast<double>(predicted_peak(text, {{"batch", batch}}, gauge::pooled)), peak,
                peak / 50)
        << text;
    EXPECT_GE(static_cast<double>(predicted_peak(text, {{"batch", batch}})), 1.1 * 0.98 * peak);
  }
  EXPECT_TRUE(is_approximate(predicted(text, {})));
  // One more activation leaves the peak of the recorded batches as it was.
  EXPECT_THAT(staleness_text(text, training_with(1)), testing::StartsWith("hidden: "));
  EXPECT_THAT(staleness_text(text, training_with(-1)), testing::StartsWith("hidden: "));
  EXPECT_EQ(staleness_text(text, training_with(0, "renamed")), "");
}

// Between two steps, a small tensor lands in the large one's segment, or in one of its own.
TEST(recording, allows_more_for_a_pool_whose_largest_segment_gets_split) {
  const auto allowance_if = [](bool splits) {
    const test_program code = [=](traced_gpu& gpu, const param_values& size) {
      for (int step = 0; step < 12; ++step) {
        const bool has_mask = !splits || step > 0;
        const block_list mask =
            has_mask ? block_list{gpu.tensor("mask", size.at("batch") * kib)} : block_list{};
        gpu.free(gpu.tensor("logits", size.at("batch") * 4 * mib));
        gpu.free(mask);
        gpu.launch();
      }
    };
    return recording_of(code, {{"batch", "1..8"}}).pool_allowance;
  };
  EXPECT_DOUBLE_EQ(allowance_if(false), 0.1);
  EXPECT_DOUBLE_EQ(allowance_if(true), 1.1);
}

test_program edited_solver(const std::string& edit) {
  return [edit](traced_gpu& gpu, const param_values& size) {
    const std::int64_t n = size.at("n");
    block_list state{gpu.alloc(edit == "renamed" ? "rho" : "density", 8 * n * n)};
    if (edit == "reordered") state.push_back(gpu.alloc("mask", n * n));
    if (edit != "removed")
      state.push_back(gpu.alloc("energy", 8 * n * (edit == "wider" ? n + 1 : n)));
    if (edit != "reordered") state.push_back(gpu.alloc("mask", n * n));
    if (edit == "added") state.push_back(gpu.alloc("flag", 4));
    for (int step = 0; step < (edit == "longer" ? 90 : 20); ++step) {
      gpu.launch();
      const std::uint64_t flux = gpu.alloc("flux", 16 * n * n);
      if (edit != "overlapped" && edit != "leaked") gpu.free(flux);
      gpu.temporary("work", 8 * n * n);
      if (edit == "overlapped") gpu.free(flux);
    }
    if (edit == "left") state.pop_back();
    gpu.free(state);
  };
}

TEST(stale_check, fails_on_each_change_of_memory_and_on_nothing_else) {
  const std::string text = recorded_case_of(edited_solver(""), small_sizes);
  const std::map<std::string, std::string> expected{
      {"", ""},
      {"renamed", ""},
      {"reordered", ""},
      {"longer", ""},
      {"added", "flag: 4 B at most, and none in the case"},
      {"removed", "energy: 2 MiB at most in the case, and none in the program"},
      {"wider", "energy: 2 MiB at most, which is 4 KiB more than in the case"},
      {"leaked", "flux: 80 MiB at most, which is 76 MiB more than in the case"},
      {"overlapped", "work: 2 MiB live beside density, and none in the case"},
      {"left", "mask: 256 KiB left at the end, and none in the case"}};
  for (const auto& [edit, finding] : expected)
    EXPECT_EQ(staleness_text(text, edited_solver(edit)), finding) << edit;
}

}  // namespace
}  // namespace vramledger::test
