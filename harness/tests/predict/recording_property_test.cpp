// Random programs are recorded at small sizes. Each case must give a far larger run to the byte, or
// say that it is approximate. No verdict may rest on a peak that is under the truth.
#include <fmt/core.h>

#include <cmath>
#include <random>

#include "predict/fit/verdict_doubt.hpp"
#include "support/simulated_program.hpp"
#include "support/traced_program.hpp"

namespace vramledger::test {
namespace {

struct random_array {
  std::string name;
  std::string bytes;
  std::string count = "1";
  int period = 0;  // of a temporary; 0 for an array that stays
  bool follows_no_formula = false;
  std::string condition = "1";
};

enum class drawn_sizes : std::uint8_t { smooth, with_jumps };

class random_program {
 public:
  explicit random_program(std::uint64_t seed, drawn_sizes sizes = drawn_sizes::smooth)
      : random_(seed) {
    names_.resize(pick<std::size_t>({1, 1, 1, 2, 2, 3}));
    for (const std::string& name : names_) {
      ranges[name] = name == "k" ? "1..8" : "40..400";
      arrays_.push_back({"first_" + name, "8 * " + name});
    }
    for (int array = 0; array < 4; ++array) {
      arrays_.push_back({lettered(array), random_size(),
                         names_.size() == 3 && pick({true, false})
                             ? pick<std::string>({"k", "k + 1", "2 * k"})
                             : pick<std::string>({"1", "1", "3"}),
                         pick({0, 0, 1, 1, 2, 4})});
    }
    if (sizes == drawn_sizes::with_jumps) add_arrays_that_jump();
    has_odd_size = pick({true, false, false, false, false, false});
    if (has_odd_size) arrays_.push_back({"odd", random_size(), "1", 0, true});
  }

  void operator()(traced_gpu& gpu, const param_values& size) const {
    const std::vector<std::uint64_t> state =
        allocate(gpu, size, [](int period) { return period == 0; });
    for (int step = 1; step <= 12; ++step) {
      const auto temporaries =
          allocate(gpu, size, [&](int period) { return period > 0 && step % period == 0; });
      gpu.launch();
      gpu.free(temporaries);
    }
    gpu.free(state);
  }

  param_values large_size() {
    param_values size;
    for (const std::string& name : names_)
      size[name] =
          static_cast<std::int64_t>(name == "k" ? 9 + random_() % 40 : 3000 + random_() % 9000);
    return size;
  }

  // Each param is among the recorded sizes or far beyond them.
  param_values any_size() {
    param_values size = large_size();
    for (auto& [name, value] : size) {
      if (pick({true, false})) value = name == "k" ? between(1, 8) : between(40, 400);
    }
    return size;
  }

  [[nodiscard]] std::string description() const {
    std::string text;
    for (const random_array& each : arrays_)
      text += fmt::format("{}: {} of {} if {}, period {}\n", each.name, each.count, each.bytes,
                          each.condition, each.period);
    return text;
  }

  param_ranges ranges;
  bool has_odd_size = false;

 private:
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::string random_length() {
    return names_[random_() % std::min<std::size_t>(names_.size(), 2)];
  }
  std::string random_side() {
    return fmt::format("({} + {})", random_length(), pick({0, 0, 1, 2, 4}));
  }

  std::string random_size() {
    const int width = pick({1, 4, 8, 24});
    const std::string area = fmt::format("{} * {} * {}", width, random_side(), random_side());
    const std::string plain_area =
        fmt::format("{} * {} * {}", width, random_length(), random_length());
    return pick(
        {std::to_string(1 + random_() % 5000), area, area + " * " + random_side(),
         fmt::format("{} + {} * {} + {}", area, pick({8, 40}), random_length(), pick({0, 100})),
         fmt::format("round_up({}, {})", plain_area, pick({32, 256, 4096})),
         fmt::format("{} * round_up({}, {}) * {}", width, random_side(), pick({8, 32, 64}),
                     random_side()),
         fmt::format("min({}, {})", area, width * pick({32768, 65536})),
         fmt::format("max({}, {})", area, width * 8192)});
  }

  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(random_() % (most - least + 1));
  }

  // It holds at some of the recorded sizes, and not at others.
  std::string random_branch() {
    const std::int64_t bound = pick<std::int64_t>({100, 128, 256, 300, between(90, 330)});
    const std::string length = random_length();
    const char* relation = pick({">", ">", ">=", "<"});
    return pick({true, true, false})
               ? fmt::format("{} {} {}", length, relation, bound)
               : fmt::format("{} * {} {} {}", length, random_length(), relation, bound * bound);
  }

  std::string random_jumping_size() {
    const int width = pick({4, 8, 24, 4096});
    const std::string first = random_length();
    const std::string second = random_length();
    const std::int64_t tile = pick<std::int64_t>({48, 100, 150, 300, between(20, 350)});
    const std::string tiles = fmt::format("(({} + {}) / {})", first, tile - pick({0, 1, 1}), tile);
    const std::string branch = random_branch();
    return fmt::format(
        "{} * {}", width,
        pick({fmt::format("round_up_pow2({}) * round_up_pow2({})", first, second),
              fmt::format("round_up_pow2({}) * {}", random_side(), second),
              fmt::format("round_up_pow2({} * {} * {})", pick({1, 3, 7}), first, second),
              fmt::format("(round_up_pow2({}) * {} + 100 * {})", first, second, first), tiles,
              tiles + " * " + second, tiles + " * " + tiles,
              fmt::format("{} * {} * (1 + ({}))", first, second, branch),
              fmt::format("({0} * 100 + ({2}) * {0} * {1})", first, second, branch)}));
  }

  void add_arrays_that_jump() {
    arrays_.resize(names_.size() + 2);
    for (int array = pick({1, 1, 2}); array > 0; --array) {
      random_array& added = arrays_.emplace_back(
          random_array{"jumping_" + lettered(array), random_jumping_size(), "1", pick({0, 0, 1})});
      if (pick({true, true, true, true, false})) continue;
      added.bytes = random_size();
      added.condition = random_branch();
    }
  }

  template <class IsDue>
  std::vector<std::uint64_t> allocate(traced_gpu& gpu, const param_values& size,
                                      IsDue is_due) const {
    point at;
    for (const std::string& name : names_) at.push_back(size.at(name));
    std::vector<std::uint64_t> made;
    for (const random_array& each : arrays_) {
      if (evaluate(each.condition, names_, at) == 0) continue;
      std::int64_t bytes = *evaluate(each.bytes, names_, at);
      if (each.follows_no_formula)
        bytes += std::llround(1000 * std::pow(static_cast<double>(at[0]), 1.3));
      for (std::int64_t count = is_due(each.period) ? *evaluate(each.count, names_, at) : 0;
           count > 0; --count)
        made.push_back(gpu.alloc(each.name, bytes));
    }
    return made;
  }

  std::mt19937_64 random_;
  std::vector<std::string> names_{"n", "m", "k"};
  std::vector<random_array> arrays_;
};

class random_programs : public testing::TestWithParam<int> {};

TEST_P(random_programs, are_recovered_or_called_approximate) {
  constexpr int programs = 12;
  int with_formulas = 0;
  int recovered = 0;
  for (int seed = GetParam() * programs; seed < (GetParam() + 1) * programs; ++seed) {
    random_program code(seed);
    const std::string text = recorded_case_of(code, code.ranges);
    SCOPED_TRACE(fmt::format("seed {}\n{}{}", seed, code.description(), text));
    const bool is_exact = !is_approximate(predicted(text, {}));
    EXPECT_FALSE(is_exact && code.has_odd_size);
    with_formulas += code.has_odd_size ? 0 : 1;
    recovered += is_exact ? 1 : 0;
    for (int trial = 0; trial < 3 && is_exact; ++trial) {
      const param_values large = code.large_size();
      EXPECT_EQ(predicted_peak(text, large), true_peak_of(code, large)) << describe(large);
    }
  }
  // To call everything approximate would be honest, and of no use.
  EXPECT_GE(recovered, with_formulas - 2);
}

INSTANTIATE_TEST_SUITE_P(seeded, random_programs, testing::Range(0, 3));

TEST(random_programs_that_jump, get_no_verdict_that_is_under_the_truth) {
  const model_profile card = load_model_profile(default_model);
  std::map<std::string, int> counts;
  for (const unsigned seed : seeds_to_try(2, {115, 163, 277})) {
    random_program code(seed, drawn_sizes::with_jumps);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, code.description()));
    ++counts["programs"];
    std::string text;
    try {
      text = recorded_case_of(code, code.ranges);
    } catch (const value_error& refusal) {
      EXPECT_THAT(refusal.what(), Not(HasSubstr("changes nothing")));
      ++counts["refused"];
      continue;
    }
    SCOPED_TRACE(text);
    EXPECT_EQ(staleness_text(text, code), "");
    counts["exact"] += is_approximate(predicted(text, {})) ? 0 : 1;
    for (int trial = 0; trial < 12; ++trial) {
      const param_values size = trial < 3 ? code.large_size() : code.any_size();
      ++counts["sizes"];
      try {
        const std::int64_t peak = predicted_peak(text, size);
        if (!doubt_about_verdict(case_file({"case.json", text}).instantiate(size), card, 1e18)
                 .empty())
          continue;
        ++counts["verdicts"];
        const std::int64_t truth = true_peak_of(code, size);
        counts["to the byte"] += peak == truth ? 1 : 0;
        EXPECT_GE(peak, truth) << describe(size);
      } catch (const input_error& error) {
        EXPECT_THAT(error.what(), HasSubstr("overflow"));  // which is no verdict either
      }
    }
  }
  for (const auto& [name, count] : counts) fmt::print("{}: {}\n", name, count);
  // To give no verdict at all would be honest, and of no use.
  EXPECT_GT(2 * counts["verdicts"], 12 * counts["programs"]);
}

}  // namespace
}  // namespace vramledger::test
