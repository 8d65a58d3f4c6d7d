#include <fmt/core.h>
#include <sys/resource.h>

#include "report/result_json.hpp"
#include "timing.hpp"

namespace vramledger::bench {
namespace {

// Into the folder "ranksCOUNT". Each rank has the flow solver's ranges and arrays.
void write_ranks(const workshop& place, int count, const std::string& baselines, int code) {
  place.run(
      "vramledger run $SOURCE/cases --device model --filter 'flow[n=64]' --json one.json "
      "--baselines " +
          baselines,
      code);
  case_result result = parse_results(place.read("one.json"), "one.json").at(0);
  result.run.processes.ranks = count;
  for (int rank = 0; rank < count; ++rank) {
    result.run.name = fmt::format("flow[rank={}]", rank);
    result.run.rank = rank;
    place.write(fmt::format("ranks{}/{}.json", count, rank), results_to_json({&result, 1}));
  }
}

// In the kernel too, of the children that have ended.
double processor_seconds() {
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

// "{0}" in the line is the count of ranks, and "{1}" the round.
void compare_job_sizes(const workshop& place, const char* line, benchmark::UserCounters& counters) {
  std::vector<double> times;
  std::vector<double> ratios;
  for (int round = 0; round < 3; ++round) {
    const auto time_of = [&](int ranks) {
      const double before = processor_seconds();
      place.run(fmt::format(fmt::runtime(line), ranks, round));
      return processor_seconds() - before;
    };
    times.push_back(time_of(1000));
    ratios.push_back(time_of(10'000) / times.back());
  }
  counters["seconds_1000_ranks"] = median_of(times);
  counters["time_10x_ranks"] = median_of(ratios);
}

void report_ranks(benchmark::UserCounters& counters) {
  const workshop place;
  for (const int count : {1000, 10'000}) write_ranks(place, count, "$SOURCE/baselines", 0);
  compare_job_sizes(place, "vramledger report ranks{0} --markdown {0}-{1}.md", counters);
}

void update_ranks(benchmark::UserCounters& counters) {
  const workshop place;
  for (const int count : {1000, 10'000}) write_ranks(place, count, "none", 3);
  // Nothing is deleted in between: ext4 with no journal searches past each inode that was just
  // freed, for each new file.
  compare_job_sizes(place, "vramledger update --from ranks{0} --baselines new{0}-{1}", counters);
}

// Goals: about 10 times the time for 10 times the ranks, and 1,000 reported in under 2 s.
[[maybe_unused]] const bool job_benchmarks =
    comparison("update/ranks", update_ranks) && comparison("report/ranks", report_ranks);

}  // namespace
}  // namespace vramledger::bench
