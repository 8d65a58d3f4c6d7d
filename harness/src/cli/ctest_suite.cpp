#include "cli/ctest_suite.hpp"

#include <fmt/core.h>

#include "cli/outputs.hpp"
#include "cli/program_flags.hpp"
#include "measure/merged_runs.hpp"
#include "script/devices/gpu_list.hpp"
#include "script/devices/model_profile.hpp"

namespace vramledger {
namespace {

ctest_request request_for(const options::ctest& given, const ctest_arguments& arguments,
                          const std::string& baselines) {
  ctest_request request{.arguments = arguments,
                        .each_test = {.asked = rules_of(given.judging),
                                      .watched = watching_of(given.watching, "ctest")},
                        .sizes = load_model_profile(default_model).sizes(),
                        .project = std::filesystem::absolute(baselines).parent_path(),
                        .prints_to_stderr = takes_standard_output(given.measuring.outputs)};
  request.each_test.watched->is_test = true;
  take_judging_flags(*request.each_test.watched, given.judging);
  // The tests that our CMake functions add have their own baselines, and store them too.
  if (given.update && !given.storing.dry_run) request.variables["VRAMLEDGER_CTEST_UPDATE"] = "1";
  return request;
}

// Each test of the first run gets the highest figures of all the runs.
ctest_outcome merge_outcomes(std::vector<ctest_outcome> runs) {
  ctest_outcome merged = runs.front();
  for (const ctest_outcome& run : runs) {
    if (!run.end.clean() || run.end.interrupted) merged.end = run.end;
    if (merged.faults.empty()) merged.faults = run.faults;
  }
  for (measured_test& test : merged.tests) {
    std::vector<std::vector<measured_run>> entries;
    for (ctest_outcome& run : runs) {
      const auto same = std::ranges::lower_bound(run.tests, test.name, {}, &measured_test::name);
      const bool has_run = same != run.tests.end() && same->name == test.name;
      entries.push_back(has_run && !same->entries.empty() ? std::move(same->entries)
                                                          : std::vector<measured_run>(1));
    }
    if (!test.entries.empty()) test.entries = merge_runs(entries);
  }
  return merged;
}

// The baselines of programs, by the start of the file's name that is their case's.
std::multimap<std::string, std::filesystem::path> files_by_case(const baseline_store& store) {
  std::multimap<std::string, std::filesystem::path> files;
  for (const std::filesystem::path& file : store.files()) {
    const std::string stem = file.stem();
    std::size_t end = stem.size();
    for (const char* qualifier : {"[rank=", "[process=", "[gpu="})
      end = std::min(end, stem.rfind(qualifier));
    files.emplace(stem.substr(0, end), file);
  }
  return files;
}

// A test may have fallen back to the CPU, or have lost the watcher. On a machine without that card,
// it is expected to.
void require_stored_tests(std::vector<measured_test>& tests, const baseline_store& store) {
  const auto files = files_by_case(store);
  std::optional<gpu_list> here;  // finding them starts the driver, which takes time
  for (measured_test& test : tests) {
    if (!test.entries.empty() || !test.has_passed) continue;
    for (auto [each, last] = files.equal_range(file_stem_for(test.name)); each != last; ++each) {
      const std::filesystem::path& file = each->second;
      if (!here) here = find_gpus();
      const auto has_this_profile = [&](const gpu_properties& gpu) {
        return file.parent_path().filename() == file_stem_for(profile_of_card(gpu.name));
      };
      if (test.gates_itself || std::ranges::none_of(here->gpus, has_this_profile)) continue;
      test.entries = {
          {.name = test.name, .case_name = test.name, .is_program = true, .is_test = true}};
      cut_short(test.entries[0],
                fmt::format("the test has a baseline, and was not seen to use a GPU. Check that it "
                            "finds one; if it needs none now, delete {}",
                            stored_form_of(file.string())));
    }
  }
}

}  // namespace

ctest_outcome measure_tests(const options::ctest& given, const ctest_arguments& arguments,
                            const std::string& baselines) {
  const baseline_store store(baselines);
  const auto stored_figures = [&](const measured_run& entry) -> std::optional<measurement> {
    try {
      return store.figures_for(entry);
    } catch (const input_error&) {
      return std::nullopt;  // it is reported when the test is judged
    }
  };
  const ctest_request request = request_for(given, arguments, baselines);
  std::vector<ctest_outcome> runs;
  do {
    runs.push_back(run_ctest(request, stored_figures));
    if (runs.front().tests.empty() && runs.front().faults.empty()) {
      throw input_error(arguments.build, "CTest ran no test",
                        "See what it printed, and check the arguments with ctest -N");
    }
  } while (std::ssize(runs) < given.storing.runs && !runs.back().end.interrupted);
  ctest_outcome outcome = runs.size() == 1 ? std::move(runs[0]) : merge_outcomes(std::move(runs));
  require_stored_tests(outcome.tests, store);
  return outcome;
}

}  // namespace vramledger
