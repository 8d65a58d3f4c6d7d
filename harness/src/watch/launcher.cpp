#include "watch/launcher.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/job_position.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "watch/collect.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

constexpr double seconds_for_stragglers = 30;

// The build tree and an install have the same layout.
fs::path watcher_library() {
  return (fs::read_symlink("/proc/self/exe").parent_path() / VRAMLEDGER_BIN_TO_LIB /
          watcher_file_name)
      .lexically_normal();
}

std::optional<std::string> obstacle_to_watching(const program& watched) {
  for (const char* variable : {watch_variable::cuda_injection, watch_variable::nvtx_injection}) {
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

launch launch_for(const case_spec& spec, const fs::path& folder, const std::string& visible_gpus) {
  const program& watched = *spec.watched;
  launch request{watched.command, watched.environment, watched.folder, spec.timeout_seconds};
  std::vector<std::string> suppressions;
  for (const suppression& each : watched.suppressions)
    suppressions.push_back(fmt::format("{}:{}", name_of(each.kind), each.pattern));
  auto& variables = request.environment;
  variables[watch_variable::cuda_injection] = variables[watch_variable::nvtx_injection] =
      watcher_library();
  variables[watch_variable::folder] = folder;
  variables[watch_variable::step] = watched.step_range;
  variables[watch_variable::warmup] = watched.warmup ? std::to_string(*watched.warmup) : "";
  variables[watch_variable::suppress] = join(suppressions, "\n");
  if (!visible_gpus.empty()) variables.try_emplace("CUDA_VISIBLE_DEVICES", visible_gpus);
  return request;
}

// A process that used CUDA may outlive the one that we started.
bool stragglers_remain(const fs::path& folder) {
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  return std::ranges::any_of(fs::directory_iterator(folder), [](const fs::directory_entry& file) {
    const mapped<process_record> record = open_record(file.path());
    return record && record->saw_cuda != 0 && record->ended == 0 && record->pid > 0 &&
           kill(static_cast<pid_t>(record->pid), 0) == 0;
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

watch_outcome watch_program(const case_spec& spec, const std::string& visible_gpus) {
  watched_run run{.is_one_rank = position_in_job().has_value()};
  if (const auto obstacle = obstacle_to_watching(*spec.watched)) {
    run.faults.push_back(*obstacle);
    return {collect_results(spec, run)};
  }
  const temporary_folder folder;
  run.end = run_process(launch_for(spec, folder.path(), visible_gpus));
  const double patience =
      std::min(seconds_for_stragglers, spec.timeout_seconds.value_or(seconds_for_stragglers));
  if (run.end.clean() && !wait_for_stragglers(folder.path(), patience)) {
    run.faults.emplace_back(
        "a process that uses CUDA is still running after the program's end. Have the program wait "
        "for its children");
  }

  std::vector<mapped<process_record>> records;
  for (const fs::directory_entry& file : fs::directory_iterator(folder.path())) {
    if (records.emplace_back(open_record(file.path()))) {
      run.records.push_back(records.back().get());
    } else {
      run.faults.emplace_back(
          "events were lost: a process's record could not be made, or is damaged. Check that "
          "TMPDIR has 32 MiB free for each process");
    }
  }
  return {collect_results(spec, run), run.end.interrupted};
}

}  // namespace vramledger
