#include "measure/launch/program_run.hpp"

#include <functional>

#include "common/base/job_position.hpp"
#include "common/support/files.hpp"
#include "common/support/text.hpp"
#include "ledger/file/lost_files.hpp"
#include "measure/launch/server_run.hpp"
#include "measure/launch/stragglers.hpp"
#include "measure/launch/unwatched.hpp"
#include "measure/launch/watched_launch.hpp"

namespace vramledger {
namespace {

launch launch_for(const case_spec& spec, const std::filesystem::path& folder,
                  const watched_devices& devices) {
  const program& watched = *spec.watched;
  launch request{.command = watched.command,
                 .environment = watched.environment,
                 .folder = watched.folder,
                 .timeout_seconds = spec.timeout_seconds,
                 .output_file = watched.output_file};
  inject_watcher(request, settings_for(watched, folder, devices.sizes));
  if (!devices.visible.empty())
    request.environment.try_emplace("CUDA_VISIBLE_DEVICES", devices.visible);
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
  frame_reader frames;
  if (const auto obstacle = obstacle_to_watching(spec.watched->environment)) {
    run.faults.push_back(*obstacle);
    return {collect_results(spec, run, baseline_of, frames), {.how = ending::cause::not_started}};
  }
  const temporary_folder folder;
  const lost_file_listener lost_files(folder.path());
  stragglers survivors(folder.path(), spec.timeout_seconds);
  launch request = launch_for(spec, folder.path(), devices);
  request.should_keep_waiting = std::bind_front(&stragglers::are_worth_waiting_for, &survivors);
  std::set<std::string> unwatched;
  request.on_poll = [&](const std::set<pid_t>& processes) {
    unwatched.merge(faults_of_unwatched(processes));
  };
  std::optional<server_run> server;
  if (spec.watched->server)
    server.emplace(*spec.watched, folder.path(), spec.timeout_seconds).accompany(request);

  run.end = run_process(request);
  if (server) server->conclude(run);
  run.faults.insert(run.faults.end(), unwatched.begin(), unwatched.end());
  if (survivors.use_cuda()) {
    run.faults.emplace_back(
        "a process that uses CUDA is still running after the program's end. Have the program wait "
        "for its children");
  }
  if (lost_files.has_report()) run.faults.emplace_back(fault_of_lost_file);
  return {.results = results_in(folder.path(), spec, run, baseline_of, frames),
          .end = run.end,
          .doubt = doubt_about(survivors)};
}

}  // namespace vramledger
