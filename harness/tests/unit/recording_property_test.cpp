// Random programs are recorded at small sizes. Each case must give a far larger run to the byte, or
// say that it is approximate.
#include <fmt/core.h>

#include <cmath>
#include <random>

#include "support/traced_program.hpp"

namespace vramledger::test {
namespace {

struct random_array {
  std::string name;
  std::string bytes;
  std::string count = "1";
  int period = 0;  // of a temporary; 0 for an array that stays
  bool follows_no_formula = false;
};

class random_program {
 public:
  explicit random_program(std::uint64_t seed) : random_(seed) {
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

  [[nodiscard]] std::string description() const {
    std::string text;
    for (const random_array& each : arrays_)
      text +=
          fmt::format("{}: {} of {}, period {}\n", each.name, each.count, each.bytes, each.period);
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

  template <class IsDue>
  std::vector<std::uint64_t> allocate(traced_gpu& gpu, const param_values& size,
                                      IsDue is_due) const {
    point at;
    for (const std::string& name : names_) at.push_back(size.at(name));
    std::vector<std::uint64_t> made;
    for (const random_array& each : arrays_) {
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

}  // namespace
}  // namespace vramledger::test
