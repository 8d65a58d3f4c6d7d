#include "measure/launch/program_run.hpp"

#include <fmt/core.h>

#include <functional>

#include "common/base/job_position.hpp"
#include "common/contract/watch_settings.hpp"
#include "common/support/files.hpp"
#include "common/support/text.hpp"
#include "ledger/file/lost_files.hpp"
#include "ledger/file/reader.hpp"
#include "measure/launch/command_text.hpp"
#include "measure/launch/kokkos_tool.hpp"
#include "measure/launch/openacc_tool.hpp"
#include "measure/launch/program_environment.hpp"
#include "measure/launch/stragglers.hpp"
#include "measure/launch/unwatched.hpp"

namespace vramledger {
namespace {

namespace fs = std::filesystem;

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
  launch request{.command = watched.command,
                 .environment = watched.environment,
                 .folder = watched.folder,
                 .timeout_seconds = spec.timeout_seconds,
                 .output_file = watched.output_file};
  const watch_settings settings{.folder = folder,
                                .step = watched.step,
                                .warmup = watched.warmup,
                                .suppressions = watched.suppressions,
                                .opaque_pools = watched.opaque_pools,
                                .sizes = devices.sizes,
                                .keeps_trace = watched.is_traced};
  auto& variables = request.environment;
  for (const auto& [name, value] : settings.as_environment()) variables[name] = value;
  add_injection_variables(variables);
  const command_text text(request);
  put_kokkos_tool_first(watcher_library(), text, request);
  add_openacc_tool(watcher_library(), text, request);
  if (!devices.visible.empty()) variables.try_emplace("CUDA_VISIBLE_DEVICES", devices.visible);
  return request;
}

std::string doubt_about(const stragglers& survivors) {
  if (survivors.use_cuda() || survivors.other_names().empty()) return "";
  return short_list(survivors.other_names()) +
         " still ran after the program's end, and is not measured if it starts CUDA later. Have "
         "the program wait for its children, and start daemons outside exec";
}

}  // namespace

watch_outcome watch_program(const case_spec& spec, const watched_devices& devices,
                            const baseline_lookup& baseline_of) {
  watched_run run{.own_job = identity_of_job(), .ranks_without_gpu = devices.ranks_without_gpu};
  if (const auto obstacle = obstacle_to_watching(*spec.watched)) {
    run.faults.push_back(*obstacle);
    return {collect_results(spec, run, baseline_of), {.how = ending::cause::not_started}};
  }
  const temporary_folder folder;
  const lost_file_listener lost_files(folder.path());
  stragglers survivors(folder.path(), spec.timeout_seconds);
  launch request = launch_for(spec, folder.path(), devices);
  request.should_keep_waiting = std::bind_front(&stragglers::are_worth_waiting_for, &survivors);
  std::set<std::string> unwatched;
  request.on_poll = [&](const std::set<pid_t>& processes) {
    unwatched.merge(unwatched_among(processes));
  };
  run.end = run_process(request);
  for (const std::string& name : unwatched) {
    run.faults.push_back(fmt::format(
        "{} loaded CUDA without {}, and was not measured. Pass the environment on to it",
        quote(name), cuda_injection_variable));
  }
  if (survivors.use_cuda()) {
    run.faults.emplace_back(
        "a process that uses CUDA is still running after the program's end. Have the program wait "
        "for its children");
  }
  if (lost_files.has_report()) {
    run.faults.emplace_back(
        "a process could not make its ledger file in TMPDIR, and was not measured. If it runs as "
        "another user or has a /tmp of its own, put vramledger exec inside that");
  }

  std::vector<mapped<process_tables>> processes;
  for (const fs::directory_entry& file : fs::directory_iterator(folder.path())) {
    if (file.is_directory()) {
      run.dismissed.insert(file.path().filename());
    } else if (processes.emplace_back(read_ledger_file(file.path()))) {
      run.processes.push_back(processes.back().get());
    } else {
      run.faults.emplace_back(
          "events were lost: a process's ledger file could not be made, or is damaged. Check that "
          "TMPDIR has a few MiB free for each process");
    }
  }
  return {.results = collect_results(spec, run, baseline_of),
          .end = run.end,
          .doubt = doubt_about(survivors)};
}

}  // namespace vramledger
