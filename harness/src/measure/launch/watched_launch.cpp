#include "measure/launch/watched_launch.hpp"

#include <fmt/core.h>

#include "ledger/file/reader.hpp"
#include "measure/launch/command_text.hpp"
#include "measure/launch/kokkos_tool.hpp"
#include "measure/launch/openacc_tool.hpp"
#include "measure/launch/program_environment.hpp"

namespace vramledger {

std::optional<std::string> obstacle_to_watching(const variable_map& variables) {
  for (const char* variable : {cuda_injection_variable, nvtx_injection_variable}) {
    if (environment(variable).empty() && !variables.contains(variable)) continue;
    return fmt::format(
        "{} is already set, so another tool is attached, and CUDA allows only one. Unset it, or "
        "run outside that tool",
        variable);
  }
  if (std::filesystem::exists(watcher_library())) return std::nullopt;
  return fmt::format(
      "the watcher cannot attach: {} is missing. Build vramledger where the CUDA toolkit is "
      "installed",
      watcher_library().string());
}

watch_settings settings_for(const program& watched, const std::filesystem::path& folder,
                            allocator_sizes sizes) {
  watch_settings settings{.folder = folder,
                          .step = watched.step,
                          .warmup = watched.warmup,
                          .suppressions = watched.suppressions,
                          .opaque_pools = watched.opaque_pools,
                          .sizes = sizes,
                          .keeps_trace = watched.is_traced,
                          .is_server = watched.server.has_value()};
  std::ranges::copy(watched.elastic, std::back_inserter(settings.suppressions));
  return settings;
}

void inject_watcher(launch& request, const watch_settings& settings) {
  for (const auto& [name, value] : settings.as_environment()) request.environment[name] = value;
  add_injection_variables(request.environment);
  const command_text text(request);
  put_kokkos_tool_first(watcher_library(), text, request);
  add_openacc_tool(watcher_library(), text, request);
}

std::vector<measured_run> results_in(const std::filesystem::path& folder, const case_spec& spec,
                                     watched_run run, const baseline_lookup& baseline_of,
                                     frame_reader& frames) {
  std::vector<mapped<process_tables>> processes;
  for (const std::filesystem::path& file : ledger_files_in(folder)) {
    if (!processes.emplace_back(read_ledger_file(file))) {
      run.faults.emplace_back(
          "events were lost: a process's ledger file could not be made, or is damaged. Check that "
          "TMPDIR has a few MiB free for each process");
      continue;
    }
    run.processes.push_back(processes.back().get());
    // python/_vramledger_hooks/workers.py leaves these marks.
    const std::int64_t pid = processes.back()->head.facts.pid;
    if (std::filesystem::exists(folder / fmt::format("dismissed-{}", pid)))
      run.dismissed.insert(pid);
  }
  return collect_results(spec, run, baseline_of, frames);
}

}  // namespace vramledger
