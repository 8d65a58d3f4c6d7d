#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "common/support/text.hpp"
#include "measure/script_run.hpp"
#include "script/devices/model_device.hpp"
#include "script/language/case_file.hpp"
#include "timing.hpp"

namespace vramledger::bench {
namespace {

// Small, large and stream-ordered blocks with computed names, in ranges.
constexpr const char* busy_case = R"({"params": {"count": 1}, "steps": "count",
  "setup": [{"op": "alloc", "name": "u", "bytes": "64 MiB"}],
  "step": [{"op": "range", "name": "exchange", "do": [
    {"op": "alloc", "name": "small", "bytes": "4096 + step % 7 * 512"},
    {"op": "alloc", "name": "large{step % 4}", "shape": [1024, 1024], "type": "f64"},
    {"op": "alloc", "name": "ordered", "bytes": "3 MiB", "kind": "async"},
    {"op": "range", "name": "work", "do": [{"op": "compute", "kernel": "triad", "arrays": ["u", "small", "ordered"]}]},
    {"op": "free", "name": "ordered"}, {"op": "free", "name": "large{step % 4}"}, {"op": "free", "name": "small"}]}],
  "teardown": [{"op": "free", "name": "u"}]})";

script_run run_steps(std::int64_t steps) {
  model_device model(load_model_profile(default_model), model_device::capacity::enforced);
  return run_script(case_file({"busy.json", busy_case}).instantiate({{"count", steps}}), model, {});
}

double peak_kib_of(std::int64_t steps) {
  const pid_t child = fork();
  if (child == 0) _exit(run_steps(steps).result.figures.steps == steps ? 0 : 1);
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) != child || status != 0)
    throw std::runtime_error("the run failed");
  return static_cast<double>(usage.ru_maxrss);
}

void model_speed(benchmark::UserCounters& counters) {
  std::vector<double> rates;
  std::vector<double> ratios;
  for (int round = 0; round < 5; ++round) {
    std::int64_t operations = 0;
    const double few = seconds_of([] { run_steps(50'000); });
    const double many = seconds_of([&] { operations = run_steps(500'000).operations; });
    rates.push_back(static_cast<double>(operations) / many);
    ratios.push_back(many / few);
  }
  counters["operations_a_second"] = median_of(rates);
  counters["time_10x_steps"] = median_of(ratios);
  counters["memory_10x_steps"] = peak_kib_of(500'000) / peak_kib_of(50'000);
}

void suite_on_model(benchmark::UserCounters& counters) {
  counters["seconds"] =
      workshop().time("vramledger run $SOURCE/cases --baselines $SOURCE/baselines --device model");
}

// Ranges side by side, 200 deep, each of which loses `lost` bytes in every step.
std::string deep_leaks_case(int ranges) {
  std::vector<std::string> leaves(ranges);
  for (int range = 0; range < ranges; ++range) {
    leaves[range] = fmt::format(
        R"({{"op": "range", "name": "leaf{}", "do": [{{"op": "alloc", "name": "a", "bytes": "lost"}}]}})",
        range);
  }
  return fmt::format(
      R"({{"params": {{"lost": 0}}, "step": [{{"op": "range", "name": "{}", "do": [{}]}}]}})",
      join(std::vector<std::string>(198, "level"), "/"), join(leaves, ","));
}

void deep_leaks(benchmark::UserCounters& counters) {
  const workshop place;
  const auto time_of = [&](int ranges) {
    place.write("deep.json", deep_leaks_case(ranges));
    // A run reads the result that it replaces, and the large one's would slow the small one.
    place.run("rm -f result.json && vramledger update deep.json --device model");
    return place.time("vramledger run deep.json --device model --set lost=8 --json result.json", 1);
  };
  std::vector<double> ratios;
  for (int round = 0; round < 5; ++round) {
    const double few = time_of(200);
    ratios.push_back(time_of(2000) / few);
  }
  counters["time_10x_ranges"] = median_of(ratios);
  counters["json_MB"] = static_cast<double>(place.read("result.json").size()) / 1e6;
}

// Goals: 2 million operations a second, and at most 12 times the time and the same memory for 10
// times the steps; the suite in under 2 s; about 10 times the time for 10 times the leaks.
[[maybe_unused]] const bool model_benchmarks = comparison("model/speed", model_speed) &&
                                               comparison("model/suite", suite_on_model) &&
                                               comparison("report/deep_leaks", deep_leaks);

}  // namespace
}  // namespace vramledger::bench
