#include "measure/program_run.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/job_position.hpp"
#include "contract/watch_settings.hpp"
#include "measure/program_environment.hpp"
#include "record/record_reader.hpp"
#include "support/files.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

constexpr double seconds_for_stragglers = 30;

std::optional<std::string> obstacle_to_watching(const program& watched) {
  for (const char* variable : {cuda_injection_variable, nvtx_injection_variable}) {
    if (environment(variable).empty() && !watched.environment.contains(variable)) continue;
    return fmt::format(
        "{} is already set, so another tool is attached, and CUDA allows only one. Unset it, or "
        "run outside that tool",
        variable);
  }
  if (fs::exists(watcher_library())) return std::nullopt;
  return fmt::format(
      "the watcher cannot attach: {} is missing. Build vramledger where the CUDA toolkit is "
      "installed",
      watcher_library().string());
}

launch launch_for(const case_spec& spec, const fs::path& folder, const watched_devices& devices) {
  const program& watched = *spec.watched;
  launch request{watched.command, watched.environment, watched.folder, spec.timeout_seconds,
                 watched.output_file};
  const watch_settings settings{
      folder, watched.step, watched.warmup, watched.suppressions, devices.sizes, watched.is_traced};
  auto& variables = request.environment;
  for (const auto& [name, value] : settings.as_environment()) variables[name] = value;
  add_ways_in(variables);
  if (!devices.visible.empty()) variables.try_emplace("CUDA_VISIBLE_DEVICES", devices.visible);
  return request;
}

// A process that used CUDA may outlive the one that we started.
bool stragglers_remain(const fs::path& folder) {
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  return std::ranges::any_of(fs::directory_iterator(folder), [](const fs::directory_entry& file) {
    const std::optional<process_facts> process = read_facts(file.path());
    // Python's idle workers, such as those of a compiler, have often started the driver.
    const bool is_idle_worker =
        process && process->runs_python != 0 && process->cards[0].name.view().empty();
    return process && process->started_driver != 0 && !is_idle_worker && process->ended == 0 &&
           process->pid > 0 && kill(static_cast<pid_t>(process->pid), 0) == 0;
  });
}

bool wait_for_stragglers(const fs::path& folder, double seconds) {
  constexpr std::chrono::duration<double> pause(0.02);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (stragglers_remain(folder)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace

watch_outcome watch_program(const case_spec& spec, const watched_devices& devices,
                            const earlier_figures& earlier) {
  watched_run run{.is_one_rank = position_in_job().has_value()};
  if (const auto obstacle = obstacle_to_watching(*spec.watched)) {
    run.faults.push_back(*obstacle);
    return {collect_results(spec, run, earlier)};
  }
  const temporary_folder folder;
  run.end = run_process(launch_for(spec, folder.path(), devices));
  const double patience =
      std::min(seconds_for_stragglers, spec.timeout_seconds.value_or(seconds_for_stragglers));
  if (run.end.clean() && !wait_for_stragglers(folder.path(), patience)) {
    run.faults.emplace_back(
        "a process that uses CUDA is still running after the program's end. Have the program wait "
        "for its children");
  }

  std::vector<mapped<process_record>> records;
  for (const fs::directory_entry& file : fs::directory_iterator(folder.path())) {
    if (records.emplace_back(read_record(file.path()))) {
      run.records.push_back(records.back().get());
    } else {
      run.faults.emplace_back(
          "events were lost: a process's record could not be made, or is damaged. Check that "
          "TMPDIR has a few MiB free for each process");
    }
  }
  return {collect_results(spec, run, earlier), run.end.interrupted};
}

}  // namespace vramledger
