#include <cmath>
#include <functional>

#include "predict/formulas/conditions.hpp"
#include "predict/formulas/estimate.hpp"
#include "predict/formulas/exact_formulas.hpp"
#include "predict/recording/size_plan.hpp"
#include "script/language/recipe_reader.hpp"
#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

// At the sizes that `record` would choose from 64..512.
series planned_series(const std::vector<std::string>& params,
                      const std::function<std::int64_t(const point&)>& value_at) {
  std::vector<param_choice> choices;
  choices.reserve(params.size());
  for (const std::string& name : params) choices.push_back(parse_param_choice(name, "64..512"));
  series seen{params};
  for (const param_values& size : plan_sizes(choices).initial) {
    point at;
    for (const std::string& name : params) at.push_back(size.at(name));
    seen.samples.push_back({at, value_at(at)});
  }
  return seen;
}

std::string simplest_formula_like(const std::string& formula,
                                  const std::vector<std::string>& params) {
  const std::vector<std::string> found = exact_formulas_for(
      planned_series(params, [&](const point& at) { return *evaluate(formula, params, at); }));
  return found.empty() ? "none" : found.front();
}

TEST(formulas, come_back_as_a_person_would_write_them) {
  for (const char* formula :
       {"2048", "8 * n", "8 * (n + 4) * (n + 5)", "8 * n * n * (n + 6)",
        "4 * (n - 1) * (n - 1) * (n - 1)", "8 * (n * n + 3)", "n * (n + 1) / 2",
        "16 * n * n * n * n", "round_up(8 * n * n, 4096)", "8 * ((n * n * n + 127) / 128)",
        "8 * n * round_up(n, 64)", "16 * n * (n / 2 + 1)", "min(8 * n * n, 1048576)",
        "max(8 * n * n, 65536)", "4 * n * min(n, 256)"})
    EXPECT_EQ(simplest_formula_like(formula, {"n"}), formula);
  for (const char* formula :
       {"8 * (m + 2) * (n + 2)", "4 * m * m * n * n", "16 * (m * n + m + n)",
        "round_up(4 * m * n, 512)", "4 * m * round_up(n, 32)", "8 * max(m, n)"})
    EXPECT_EQ(simplest_formula_like(formula, {"m", "n"}), formula);
  for (const char* formula :
       {"8 * (k + 4) * (m + 4) * (n + 4)", "8 * (k * m + k * n + m * n)", "2 * k * m * m"})
    EXPECT_EQ(simplest_formula_like(formula, {"k", "m", "n"}), formula);
}

TEST(formulas, are_not_made_up_for_what_follows_none) {
  const std::vector<std::function<double(double)>> curves{
      [](double n) { return 8 * n * std::log2(n); }, [](double n) { return 8 * std::pow(n, 1.5); },
      [](double n) { return 4096 * std::floor(std::log2(n)); },
      [](double n) { return 64 * n * (3 + std::sin(n)); }};
  for (const auto& curve : curves) {
    const series seen = planned_series(
        {"n"}, [&](const point& at) { return std::llround(curve(static_cast<double>(at[0]))); });
    EXPECT_THAT(exact_formulas_for(seen), testing::IsEmpty());
    EXPECT_EQ(deviation_of(estimate_for(seen), seen)->below, 0) << estimate_for(seen);
  }
}

TEST(formulas, need_a_sample_that_did_not_shape_them) {
  const auto formulas_through = [](const std::vector<std::int64_t>& sizes) {
    series seen{{"n"}};
    for (const std::int64_t n : sizes) seen.samples.push_back({{n}, 7 * n * n + 13 * n + 11});
    return exact_formulas_for(seen);
  };
  EXPECT_THAT(formulas_through({100, 200, 300}), testing::IsEmpty());
  EXPECT_THAT(formulas_through({100, 200, 300, 400}),
              testing::ElementsAre("7 * n * n + 13 * n + 11"));
}

TEST(formulas, take_a_lone_low_value_for_a_cap_only_if_it_is_round) {
  const auto with_last = [](std::int64_t last) {
    return exact_formulas_for(planned_series(
        {"n"}, [&](const point& at) { return at[0] == 512 ? last : 8 * at[0] * at[0]; }));
  };
  EXPECT_THAT(with_last(2'000'000), testing::Contains("min(8 * n * n, 2000000)"));
  EXPECT_THAT(with_last(2'000'136), testing::IsEmpty());
}

TEST(estimate, follows_the_trend_and_not_the_noise) {
  const series seen = planned_series(
      {"n"}, [](const point& at) { return 1'000'000 * at[0] + at[0] * 7919 % 13 * 80'000; });
  EXPECT_NEAR(static_cast<double>(*evaluate(estimate_for(seen), {"n"}, {4096})), 4096e6,
              0.02 * 4096e6)
      << estimate_for(seen);
}

TEST(conditions, of_rare_steps_come_back_as_written) {
  for (const char* condition :
       {"step % 10 == 9", "step == 0", "step > 0", "step < 5", "step % 4 != 0", "step > 19",
        "step % 10 == 0 && step >= 1", "(step % 6 == 1 || step % 6 == 5)"}) {
    std::map<std::int64_t, bool> happened;
    for (std::int64_t step = 0; step < 40; ++step)
      happened[step] = evaluate(condition, {"step"}, {step}) != 0;
    EXPECT_EQ(pattern_of(happened, "step").value_or(iteration_pattern{}).condition, condition);
  }
}

TEST(size_plan, stays_within_what_was_allowed_and_begins_with_the_largest) {
  const size_plan plan =
      plan_sizes({parse_param_choice("m", "1,2,4"), parse_param_choice("n", "64..515:8")});
  EXPECT_EQ(plan.initial.front(), (param_values{{"m", 4}, {"n", 512}}));
  for (const auto* sizes : {&plan.initial, &plan.spare}) {
    for (const param_values& size : *sizes) {
      EXPECT_THAT(size.at("m"), testing::AnyOf(1, 2, 4));
      EXPECT_TRUE(size.at("n") >= 64 && size.at("n") <= 512 && size.at("n") % 8 == 0)
          << size.at("n");
    }
  }
  EXPECT_EQ(plan_sizes({parse_param_choice("n", "1,2,3,4,5,6,7,8,9")}).initial.size(), 9);
  EXPECT_EQ(plan_sizes({}).initial.size(), 1);
}

}  // namespace
}  // namespace vramledger::test
