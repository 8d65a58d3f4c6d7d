#include "predict/recording/case_document.hpp"
#include "script/language/recipe_reader.hpp"
#include "timing.hpp"

namespace vramledger::bench {
namespace {

// Thirty fields, eight temporaries in each step, and eight more in every tenth.
measured_run solver_run(std::int64_t n, std::int64_t steps) {
  block_trace trace{.steps = steps, .steps_are_launches = true};
  std::uint32_t blocks = 0;
  const auto add = [&](std::uint32_t first_site, std::uint32_t count, std::int64_t step,
                       bool frees) {
    for (std::uint32_t site = first_site; site < first_site + count; ++site)
      trace.events.push_back({site, blocks++, 8 * (n + site) * n, step});
    for (std::uint32_t index = 0; frees && index < count; ++index) {
      trace_event freed = trace.events[trace.events.size() - count];
      freed.bytes = -freed.bytes;
      trace.events.push_back(freed);
    }
  };
  for (std::uint64_t site = 0; site < 46; ++site)
    trace.sites.push_back({site, site, "array" + std::to_string(site)});
  add(0, 30, 0, false);
  for (std::int64_t step = 1; step <= steps; ++step) {
    add(30, 8, step, true);
    if (step % 10 == 0) add(38, 8, step, true);
  }
  return {.trace = std::make_shared<block_trace>(std::move(trace))};
}

std::string case_from(std::int64_t steps) {
  const recipe made_by{.watched = {.command = {"solver"}},
                       .params = {parse_param_choice("n", "64..512")}};
  const auto run_at = [&](const param_values& size, std::size_t, std::size_t) {
    return solver_run(size.at("n"), steps);
  };
  return case_document().with(record_program(made_by, run_at), {});
}

// From traces to a case: the part of `record` that is not the program's own time.
void ten_times_the_steps(benchmark::UserCounters& counters) {
  std::vector<double> ratios;
  std::vector<double> times;
  for (int round = 0; round < 5; ++round) {
    std::string of_few;
    std::string of_many;
    const double few = seconds_of([&] { of_few = case_from(400); });
    times.push_back(seconds_of([&] { of_many = case_from(4000); }));
    if (of_few != of_many) throw std::runtime_error("the cases differ");
    ratios.push_back(times.back() / few);
  }
  counters["time_10x_steps"] = median_of(ratios);
  counters["seconds"] = median_of(times);
}

// Goal: at most 12 times the time.
[[maybe_unused]] const bool record_benchmarks = comparison("record/steps", ten_times_the_steps);

}  // namespace
}  // namespace vramledger::bench
