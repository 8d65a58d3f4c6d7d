// What it costs to gate a whole test suite. Give its arguments with absolute paths.

#include "timing.hpp"

namespace vramledger::bench {
namespace {

struct test_runner {
  const char* variable;  // has the arguments
  std::string plain;
  std::string storing;
  std::string gating;
};

void cost_in_a_suite(benchmark::UserCounters& counters, const test_runner& runner) {
  const std::string arguments = " " + std::string(environment(runner.variable));
  if (arguments == " ") throw std::runtime_error(std::string("set ") + runner.variable);
  const workshop shop;
  shop.run(runner.storing + arguments);
  std::vector<double> plain;
  std::vector<double> ratios;
  for (int round = 0; round < 3; ++round) {
    plain.push_back(shop.time(runner.plain + arguments));
    ratios.push_back(shop.time(runner.gating + arguments) / plain.back());
  }
  counters["plain_s"] = median_of(plain);
  counters["ratio"] = median_of(ratios);
  counters["ratio_range"] = std::ranges::max(ratios) - std::ranges::min(ratios);
}

// Goal: at most 1.2 times as long.
[[maybe_unused]] const bool ctest_benchmark = comparison("gpu/ctest", [](auto& counters) {
  cost_in_a_suite(counters, {"VRAMLEDGER_CTEST_ARGUMENTS", "ctest",
                             "vramledger ctest --update --accept-debt", "vramledger ctest"});
});

// Goal: at most 1.3 times as long.
[[maybe_unused]] const bool pytest_benchmark = comparison("gpu/pytest", [](auto& counters) {
  const std::string gated = "python3 -m pytest --vramledger-baselines=$PWD/baselines --vramledger";
  cost_in_a_suite(counters, {"VRAMLEDGER_PYTEST_ARGUMENTS", "python3 -m pytest",
                             gated + "-accept-debt", gated + "-strict"});
});

}  // namespace
}  // namespace vramledger::bench
