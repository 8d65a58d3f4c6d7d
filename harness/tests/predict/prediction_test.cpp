// Sizes that are padded, stepped or branch: each is found, or errs high, or gets no verdict.
#include <cmath>
#include <random>
#include <set>

#include "predict/fit/verdict_doubt.hpp"
#include "support/traced_program.hpp"

namespace vramledger::test {
namespace {

test_program one_array_of(const std::string& bytes) {
  return [=](traced_gpu& gpu, const param_values& size) {
    std::vector<std::string> names;
    for (const auto& [name, value] : size) names.push_back(name);
    gpu.alloc("field", *evaluate(bytes, names, point_of(size)));
  };
}

const param_ranges square{{"n", "64..512"}};
const param_ranges rectangle{{"m", "64..512"}, {"n", "64..512"}};

TEST(prediction, is_exact_for_padding_and_steps) {
  for (const char* bytes :
       {"8 * round_up_pow2(n) * round_up_pow2(n)", "16 * n * round_up_pow2(n + 2)",
        "4 * round_up_pow2(3 * n * n)", "8 * n * ((n + 99) / 100)", "4096 * ((n + 136) / 137)",
        "8 * n * round_up(n, 48)", "8 * n * (n / 150 + 1)"}) {
    const std::string text = recorded_case_of(one_array_of(bytes), square);
    EXPECT_THAT(text, Not(HasSubstr("approximate"))) << bytes;
    for (const std::int64_t n : {65, 137, 138, 300, 4097, 65'536, 65'537})
      EXPECT_EQ(predicted_peak(text, {{"n", n}}), true_peak_of(one_array_of(bytes), {{"n", n}}))
          << bytes << " at " << n << text;
  }
}

TEST(prediction, takes_one_jump_for_the_first_of_many_and_does_not_call_that_exact) {
  const test_program tiles = one_array_of("8 * n * ((m + 299) / 300)");
  const std::string text = recorded_case_of(tiles, rectangle);
  const param_values large{{"m", 9001}, {"n", 1000}};
  EXPECT_EQ(predicted_peak(text, large), true_peak_of(tiles, large));
  EXPECT_TRUE(is_approximate(predicted(text, {})));
  EXPECT_FALSE(is_approximate(
      predicted(recorded_case_of(tiles, {{"m", "64..1000"}, {"n", "64..512"}}), {})));
}

TEST(prediction, makes_no_exact_formula_of_one_odd_run) {
  for (const char* bytes :
       {"8 * m * n * (1 + (m * n > 250000))", "8 * m * n / (1 + (m * n > 250000))",
        "8 * m * n * (1 + (n > 7 * m))"}) {
    const std::string text = recorded_case_of(one_array_of(bytes), rectangle);
    EXPECT_TRUE(is_approximate(predicted(text, {}))) << bytes << text;
    for (const param_values& size :
         {param_values{{"m", 505}, {"n", 500}}, {{"m", 2000}, {"n", 20'000}}})
      EXPECT_GE(predicted_peak(text, size), true_peak_of(one_array_of(bytes), size))
          << bytes << text;
  }
}

TEST(prediction, checks_even_a_polynomial_at_fresh_sizes) {
  std::set<std::int64_t> first_sizes;
  for (const param_values& size : plan_sizes({parse_param_choice("n", "64..512")}).initial)
    first_sizes.insert(size.at("n"));
  const test_program code = [&](traced_gpu& gpu, const param_values& size) {
    gpu.alloc("field", (first_sizes.contains(size.at("n")) ? 8 : 16) * size.at("n"));
  };
  EXPECT_TRUE(is_approximate(predicted(recorded_case_of(code, square), {})));
}

TEST(prediction, has_an_array_at_each_size_that_may_have_it) {
  const test_program code = [](traced_gpu& gpu, const param_values& size) {
    gpu.alloc("field", 8 * size.at("n"));
    if (size.at("n") > 233) gpu.alloc("coarse", 1000);
  };
  EXPECT_THAT(recorded_case_of(code, square), HasSubstr("\"n > 233\""));
  EXPECT_THAT(recorded_case_of(code, {{"n", "64,100,200,300,400,500"}}), HasSubstr("\"n > 200\""));
}

TEST(prediction, never_says_that_a_param_of_the_program_changes_nothing) {
  const test_program code = [](traced_gpu& gpu, const param_values& size) {
    for (std::int64_t n = size.at("n"); n > 2; n /= 2) gpu.alloc("level", 8 * n * n);
    gpu.alloc("staging", 8 * size.at("m"), gauge::pinned);
  };
  EXPECT_THAT(refusal_of(code, rectangle), HasSubstr("the runs differ with the param \"m\""));
}

// The figures are those of a transformer's activations on an H200, where a kernel takes one more
// tensor from a batch of 8 on.
TEST(prediction, gives_a_verdict_beyond_a_branch_only_if_a_step_would_have_come_again) {
  const auto error_and_doubt_with = [](const std::string& extra, const char* batches) {
    const test_program code = [=](traced_gpu& gpu, const param_values& size) {
      for (std::int64_t n = size.at("batch"); n > 0; n /= 2) gpu.tensor("index", 512);
      gpu.tensor("hidden", *evaluate("6099968 * batch + 67249152 + 524288 * batch * " + extra,
                                     {"batch"}, point_of(size)));
    };
    const std::string text = recorded_case_of(code, {{"batch", batches}});
    for (const std::int64_t batch : {2, 7, 8, 17})
      EXPECT_GE(predicted_peak(text, {{"batch", batch}}, gauge::pooled),
                true_peak_of(code, {{"batch", batch}}))
          << text;
    const param_values large{{"batch", 4001}};
    return std::pair(static_cast<double>(predicted_peak(text, large, gauge::pooled)) /
                             static_cast<double>(true_peak_of(code, large)) -
                         1,
                     doubt_about_verdict(case_file({"case.json", text}).instantiate(large),
                                         load_model_profile(default_model), 80e9));
  };
  EXPECT_THAT(error_and_doubt_with("(batch >= 8)", "2..16"),
              testing::Pair(testing::DoubleNear(0.005, 0.005), ""));
  for (const char* steps : {"(batch / 8)", "(batch / 9)", "round_up_pow2(batch) / 8"}) {
    const auto [error, doubt] = error_and_doubt_with(steps, "2..16");
    EXPECT_TRUE(error >= 0 || !doubt.empty()) << steps << " is under the truth by " << error;
  }
}

TEST(prediction, gives_a_verdict_on_tensors_that_the_pool_has_only_rounded) {
  const auto doubt_with = [](std::int64_t rounding) {
    const test_program code = [=](traced_gpu& gpu, const param_values& size) {
      for (std::int64_t layer = 0; layer < 50; ++layer)
        gpu.tensor("hidden", round_up((100'003 + 777 * layer) * size.at("batch") +
                                          layer % 2 * (size.at("batch") % 3) * rounding,
                                      512));
    };
    const std::string text = recorded_case_of(code, {{"batch", "2..16"}});
    const param_values large{{"batch", 4001}};
    EXPECT_GE(predicted_peak(text, large, gauge::pooled), true_peak_of(code, large));
    return doubt_about_verdict(case_file({"case.json", text}).instantiate(large),
                               load_model_profile(default_model), 80e9);
  };
  EXPECT_EQ(doubt_with(0), "");
  EXPECT_THAT(doubt_with(8192), HasSubstr("no formula gives the size of hidden"));
}

// The count of its levels makes it an outline, and its peak is in the set-up.
test_program outlined_solver(const std::string& edit) {
  return [edit](traced_gpu& gpu, const param_values& size) {
    const std::int64_t n = size.at("n");
    std::vector<std::uint64_t> levels;
    for (std::int64_t side = n; side > 1; side /= 2)
      levels.push_back(gpu.alloc("level", 8 * side * side));
    gpu.free(levels);
    const std::uint64_t state = gpu.alloc(edit == "renamed" ? "rho" : "density", n * mib);
    gpu.temporary("table", n * mib / 2);
    if (edit == "set-up") gpu.temporary("mask", n * mib / 4);
    std::vector<std::uint64_t> more{
        gpu.alloc("staging", edit == "pinned" ? 2 * mib : mib, gauge::pinned)};
    if (edit == "kept") more.push_back(gpu.alloc("salt", 16 * kib));
    for (int step = 0; step < (edit == "longer" ? 90 : 40); ++step) {
      gpu.launch();
      gpu.temporary("flux", n * mib / 8);
      if (edit == "lower") gpu.temporary("work", n * mib / 16);
      if (edit == "higher") gpu.temporary("work", n * mib / 8 + mib);
      if (edit == "leak") gpu.alloc("norm", 8);
      if (edit == "rare leak" && step % 4 == 0) more.push_back(gpu.alloc("probe", 4096));
    }
    gpu.free(more);
    gpu.free(state);
    if (edit == "left") gpu.alloc("report", mib);
  };
}

TEST(stale_check, of_an_outline_fails_on_what_exec_would_and_on_nothing_else) {
  const std::string text = recorded_case_of(outlined_solver(""), {{"n", "10..300"}});
  ASSERT_THAT(text, HasSubstr("\"outline\": true"));
  for (const char* edit : {"", "renamed", "longer", "set-up", "lower"})
    EXPECT_EQ(staleness_text(text, outlined_solver(edit)), "") << edit;
  const std::map<std::string, std::string> owners{{"kept", "salt: "},   {"higher", "work: "},
                                                  {"leak", "norm: "},   {"rare leak", "probe: "},
                                                  {"left", "report: "}, {"pinned", "staging: "}};
  for (const auto& [edit, owner] : owners)
    EXPECT_THAT(staleness_text(text, outlined_solver(edit)), testing::StartsWith(owner)) << edit;
}

TEST(stale_check, of_an_outline_knows_the_leak_that_was_recorded) {
  const std::string text = recorded_case_of(outlined_solver("rare leak"), {{"n", "10..300"}});
  EXPECT_EQ(staleness_text(text, outlined_solver("rare leak")), "");
  EXPECT_THAT(staleness_text(text, outlined_solver("leak")), testing::StartsWith("norm: "));
}

TEST(stale_check, of_an_outline_with_no_limits_still_finds_a_new_array) {
  json outline = json::parse(recorded_case_of(outlined_solver(""), {{"n", "10..300"}}));
  outline["recorded"].erase("limits");
  const test_program with_salt = [](traced_gpu& gpu, const param_values& size) {
    const std::uint64_t state = gpu.alloc("density", size.at("n") * mib);
    gpu.temporary("table", size.at("n") * mib / 2);
    gpu.temporary("flux", size.at("n") * mib / 8);
    gpu.alloc("salt", 8 * mib);
    for (int step = 0; step < 40; ++step) gpu.launch();
    gpu.free(state);
  };
  for (const char* edit : {"", "renamed", "lower"})
    EXPECT_EQ(staleness_text(outline.dump(), outlined_solver(edit)), "") << edit;
  EXPECT_THAT(staleness_text(outline.dump(), with_salt), testing::StartsWith("salt: "));
}

TEST(stale_check, sees_a_rise_below_a_rough_curve_and_lets_a_random_size_vary) {
  const auto growing_by = [](double factor) -> test_program {
    return [=](traced_gpu& gpu, const param_values& size) {
      double capacity = 1000;
      while (capacity < std::pow(size.at("n"), 2)) capacity *= 1.7;
      gpu.alloc("list", std::llround(8 * capacity * factor));
    };
  };
  const std::string text = recorded_case_of(growing_by(1), square);
  EXPECT_EQ(staleness_text(text, growing_by(1)), "");
  EXPECT_THAT(staleness_text(text, growing_by(1.05)), testing::StartsWith("list: "));

  std::mt19937_64 random(1);
  const test_program varying = [&](traced_gpu& gpu, const param_values& size) {
    gpu.alloc("cells", size.at("n") * static_cast<std::int64_t>(8000 + random() % 2000));
  };
  const std::string of_varying = recorded_case_of(varying, square);
  for (int trial = 0; trial < 20; ++trial) EXPECT_EQ(staleness_text(of_varying, varying), "");
}

}  // namespace
}  // namespace vramledger::test
