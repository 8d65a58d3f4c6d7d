#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "common/base/limits.hpp"
#include "common/base/posix.hpp"
#include "common/support/files.hpp"
#include "common/support/process.hpp"

// A ratio here is always of two things that are measured in one run, in turns.

namespace vramledger::bench {

template <class Action>
double seconds_of(Action action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

// A folder to run commands in, with our programs on the PATH.
class workshop {
 public:
  // What the line printed. Throws unless it exits with `code`.
  std::string run(const std::string& line, int code = 0) const {
    const ending end =
        run_process({{"sh", "-c", "exec >output 2>&1; " + line},
                     {{"PATH", VRAMLEDGER_PROGRAM_FOLDER ":" + std::string(environment("PATH"))},
                      {"SOURCE", VRAMLEDGER_SOURCE_FOLDER}},
                     folder_.path()});
    std::string output = read_file(folder_.path() / "output", gib);
    if (end.how != ending::cause::exited || end.code != code)
      throw std::runtime_error(line + " " + end.describe() + "\n" + output);
    return output;
  }

  double time(const std::string& line, int code = 0) const {
    return seconds_of([&] { run(line, code); });
  }

  void write(const std::string& file, const std::string& text) const {
    write_file(folder_.path() / file, text);
  }
  [[nodiscard]] std::string read(const std::string& file) const {
    return read_file(folder_.path() / file, gib);
  }

 private:
  temporary_folder folder_;
};

// The number after "KEY=".
inline double figure_in(const std::string& output, const std::string& key) {
  const std::size_t at = output.find(key + "=");
  if (at == std::string::npos) throw std::runtime_error("no " + key + " in: " + output);
  return std::stod(output.substr(at + key.size() + 1));
}

// Registers a comparison that runs once, and sets its own counters.
template <class Body>
bool comparison(const std::string& name, const Body& body) {
  return benchmark::RegisterBenchmark(name.c_str(),
                                      [body](benchmark::State& state) {
                                        for ([[maybe_unused]] auto once : state) {
                                          try {
                                            body(state.counters);
                                          } catch (const std::exception& error) {
                                            state.SkipWithError(error.what());
                                            break;
                                          }
                                        }
                                      })
             ->Iterations(1)
             ->Unit(benchmark::kSecond) != nullptr;
}

}  // namespace vramledger::bench
