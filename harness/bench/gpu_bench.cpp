#include <fmt/core.h>

#include "script/devices/cuda/context.hpp"
#include "script/devices/cuda/kernel_launcher.hpp"
#include "timing.hpp"

namespace vramledger::bench {
namespace {

constexpr const char* finding_the_step = "vramledger exec --name loop --update -- ";

void require_gpu(const workshop& place) {
  if (const std::string listed = place.run("vramledger devices"); listed.starts_with("no GPU"))
    throw std::runtime_error(listed);
}

// Bytes read plus bytes written, over arrays of 1 GiB with varied contents.
void triad_bandwidth(benchmark::UserCounters& counters) {
  constexpr int launches = 20;
  require_gpu(workshop());
  const primary_context context(find_gpus().gpus.at(0).ordinal);
  kernel_launcher kernels;
  std::array<buffer, 3> arrays;
  for (buffer& array : arrays) {
    CUdeviceptr address = 0;
    VRAMLEDGER_CUDA(cuMemAlloc, &address, gib);
    array = {address, gib};
    kernels.launch(kernel_kind::fill, {&array, 1});
  }
  if (!kernels.run_and_verify(kernel_kind::triad, arrays))
    throw std::runtime_error("triad is wrong");
  const auto rate_of = [&](int arrays_moved, auto launch) {
    return arrays_moved * launches * static_cast<double>(gib) / 1e9 / seconds_of([&] {
             for (int count = 0; count < launches; ++count) launch();
             VRAMLEDGER_CUDA(cuCtxSynchronize);
           });
  };
  std::vector<double> copies;
  std::vector<double> triads;
  for (int round = 0; round < 9; ++round) {
    copies.push_back(rate_of(2, [&] {
      VRAMLEDGER_CUDA(cuMemcpyAsync, arrays[0].address, arrays[1].address, gib, nullptr);
    }));
    triads.push_back(rate_of(3, [&] { kernels.launch(kernel_kind::triad, arrays); }));
  }
  counters["copy_GBps"] = median_of(copies);
  counters["triad_GBps"] = median_of(triads);
  counters["ratio"] = median_of(triads) / median_of(copies);
}

void trivial_case(benchmark::UserCounters& counters) {
  const workshop place;
  require_gpu(place);
  place.write(
      "cases/trivial.json",
      R"({"step": [{"op": "alloc", "name": "a", "bytes": 4096}, {"op": "free", "name": "a"}]})");
  place.run("vramledger update --device cuda");
  std::vector<double> contexts;
  std::vector<double> cases;
  for (int round = 0; round < 11; ++round) {
    contexts.push_back(place.time("loops context"));
    cases.push_back(place.time("vramledger run --device cuda --strict"));
  }
  counters["context_s"] = median_of(contexts);
  counters["case_s"] = median_of(cases);
  counters["ratio"] = median_of(cases) / median_of(contexts);
}

void suite_on_gpu(benchmark::UserCounters& counters) {
  const workshop place;
  require_gpu(place);
  counters["seconds"] = place.time(
      "vramledger run $SOURCE/cases --baselines $SOURCE/baselines --device cuda --strict");
}

// Each iteration is a step. The other tools are slow, so they get one shorter run each.
void watcher_overhead(benchmark::UserCounters& counters, const std::string& loop, int iterations) {
  const workshop place;
  require_gpu(place);
  const auto nanoseconds = [&](const std::string& launcher, int count) {
    return figure_in(place.run(fmt::format("{} loops {} {}", launcher, loop, count)),
                     "nanoseconds");
  };
  std::vector<double> plain;
  std::vector<double> watched;
  for (int round = 0; round < 7; ++round) {
    plain.push_back(nanoseconds("", iterations));
    watched.push_back(
        nanoseconds("vramledger exec --name loop --step iteration --update --", iterations));
  }
  counters["unwatched_us"] = median_of(plain) / 1000;
  counters["vramledger"] = median_of(watched) / median_of(plain);
  const std::string nsys = environment("NSYS").empty() ? "nsys" : "$NSYS";
  if (!place.run("command -v " + nsys + " || true").empty()) {
    counters["nsys"] =
        nanoseconds(nsys + " profile -t cuda,nvtx -s none --cpuctxsw none -f true -o trace",
                    iterations / 2) /
        median_of(plain);
  }
  if (place.run("command -v compute-sanitizer || true").empty()) return;
  const std::string sanitizer = "compute-sanitizer --leak-check full";
  counters["sanitizer"] =
      std::min(nanoseconds(sanitizer, iterations / 50),
               nanoseconds(sanitizer + " --kernel-name kns=no_such_kernel", iterations / 50)) /
      median_of(plain);
}

// CUPTI's own share is that of a subscriber that does nothing.
void watcher_memory(benchmark::UserCounters& counters) {
  const workshop place;
  require_gpu(place);
  const std::string plain = place.run("loops blocks 100000");
  const std::string bare =
      place.run("CUDA_INJECTION64_PATH=" VRAMLEDGER_IDLE_SUBSCRIBER " loops blocks 100000");
  const std::string watched =
      place.run("vramledger exec --name blocks --no-step --update -- loops blocks 100000");
  counters["host_MiB_beyond_cupti"] = figure_in(watched, "host_mib") - figure_in(bare, "host_mib");
  counters["cupti_MiB"] = figure_in(bare, "host_mib") - figure_in(plain, "host_mib");
  counters["device_MiB"] = figure_in(watched, "device_mib") - figure_in(plain, "device_mib");
}

// With no --step, so that the watcher gets a callback at every launch.
void step_finding_overhead(benchmark::UserCounters& counters, const std::string& loop,
                           int iterations) {
  const workshop place;
  require_gpu(place);
  const auto ratio_for = [&](const std::string& command) {
    std::vector<double> plain;
    std::vector<double> watched;
    for (int round = 0; round < 7; ++round) {
      plain.push_back(figure_in(place.run(command), "nanoseconds"));
      watched.push_back(figure_in(place.run(finding_the_step + command), "nanoseconds"));
    }
    return median_of(watched) / median_of(plain);
  };
  counters["no_ranges"] = ratio_for(fmt::format("loops {} {} unranged", loop, iterations));
  counters["with_ranges"] = ratio_for(fmt::format("loops {} {}", loop, iterations));
}

void step_finding_memory(benchmark::UserCounters& counters) {
  const workshop place;
  require_gpu(place);
  for (const std::string loop : {"launch", "async"}) {
    const auto host_mib = [&](int count) {
      return figure_in(
          place.run(fmt::format("{}loops {} {} unranged", finding_the_step, loop, count)),
          "host_mib");
    };
    counters[loop + "_MiB"] = host_mib(100'000);
    counters[loop + "_MiB_at_10x"] = host_mib(1'000'000);
  }
}

// The processes take turns on the same cores, since the host limits such a step.
void transformer_step(benchmark::UserCounters& counters) {
  const workshop place;
  require_gpu(place);
  const std::string output = place.run("python3 $SOURCE/harness/bench/transformer_step.py");
  for (const char* key : {"allocations", "unwatched_ms", "vramledger", "history"})
    counters[key] = figure_in(output, key);
}

bool compare_step_finding(const std::string& loop, int iterations) {
  return comparison("gpu/find_step/" + loop, [=](benchmark::UserCounters& counters) {
    step_finding_overhead(counters, loop, iterations);
  });
}

bool compare_loop(const std::string& loop, int iterations) {
  return comparison("gpu/watch/" + loop, [=](benchmark::UserCounters& counters) {
    watcher_overhead(counters, loop, iterations);
  });
}

// Goals, as the most that each may be:
//   watch: 1.01 for solver, 1.08 for launch, 1.75 for async, 1.04 for malloc, and 32 MiB of memory
//   find_step: 1.01 for solver, and 1.15 for launch
//   pytorch: 1.05; trivial_case: 1.3; suite: 60 s
// The triad should reach 0.95 of a copy's bandwidth.
[[maybe_unused]] const bool gpu_benchmarks =
    comparison("gpu/trivial_case", trivial_case) && comparison("gpu/suite", suite_on_gpu) &&
    compare_loop("solver", 600) && compare_loop("launch", 150'000) &&
    compare_loop("async", 400'000) && compare_loop("malloc", 6000) &&
    compare_step_finding("solver", 600) && compare_step_finding("launch", 150'000) &&
    comparison("gpu/find_step/memory", step_finding_memory) &&
    comparison("gpu/pytorch", transformer_step) && comparison("gpu/watch/memory", watcher_memory) &&
    comparison("gpu/triad", triad_bandwidth);

}  // namespace
}  // namespace vramledger::bench
