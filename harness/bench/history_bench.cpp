#include <fmt/core.h>

#include "timing.hpp"

namespace vramledger::bench {
namespace {

// For git fast-import: each commit raises the peak of one baseline by 4 KiB.
std::string commits_of(const std::string& baseline, int count) {
  const std::string key = "\"exact\": {";
  const std::size_t start = baseline.find("\"peak\": ", baseline.find(key));
  const std::size_t end = baseline.find(',', start);
  std::string stream;
  for (int commit = 0; commit < count; ++commit) {
    const std::string text = fmt::format("{}\"peak\": {}{}", baseline.substr(0, start),
                                         gib + commit * 4 * kib, baseline.substr(end));
    stream += fmt::format(
        "commit refs/heads/main\ncommitter bench <bench@example.invalid> {} +0000\ndata 4\nrise\n"
        "M 100644 inline baselines/portable/flow[n=384].json\ndata {}\n{}\n",
        1'700'000'000 + commit * 86'400, text.size(), text);
  }
  return stream;
}

void thousand_commits(benchmark::UserCounters& counters) {
  const workshop folder;
  folder.run("cp \"$SOURCE/baselines/portable/flow[n=384].json\" one.json");
  folder.write("commits", commits_of(folder.read("one.json"), 1000));
  folder.run("git init -q -b main . && git fast-import --quiet <commits && git reset -q --hard");
  if (folder.run("vramledger history").find("999 rises") == std::string::npos)
    throw std::runtime_error("history did not read all commits");
  std::vector<double> times;
  std::vector<double> ratios;
  for (int round = 0; round < 5; ++round) {
    times.push_back(folder.time("vramledger history --html history.html"));
    ratios.push_back(times.back() / folder.time("git log --patch -- baselines"));
  }
  counters["seconds"] = median_of(times);
  counters["over_git_log"] = median_of(ratios);
}

// Goal: under 2 s.
[[maybe_unused]] const bool history_benchmarks =
    comparison("history/1000_commits", thousand_commits);

}  // namespace
}  // namespace vramledger::bench
