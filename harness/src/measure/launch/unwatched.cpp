#include "measure/launch/unwatched.hpp"

#include <fmt/core.h>

#include <fstream>

#include "common/contract/watch_settings.hpp"
#include "common/known/libraries.hpp"
#include "common/known/openacc.hpp"
#include "common/support/process.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

bool has_entry_with(pid_t process, const char* file, char separator, std::string_view text) {
  std::ifstream entries(fmt::format("/proc/{}/{}", process, file));
  for (std::string entry; std::getline(entries, entry, separator);) {
    if (entry.find(text) != std::string::npos) return true;
  }
  return false;
}

// libgomp loads the watcher into any program without starting it. Only a ledger file then tells.
bool has_started_watcher(pid_t process) {
  const bool is_openacc_tool =
      has_entry_with(process, "environ", '\0', std::string(openacc_tools_variable) + "=");
  return has_entry_with(process, "maps", '\n', is_openacc_tool ? "/ledger-" : watcher_file_name);
}

bool looks_unwatched(pid_t process) {
  // A process that sets its title overwrites its environment, which then has no "=" in it. Such a
  // process has not lost the variable.
  const bool has_lost_variable =
      !has_entry_with(process, "environ", '\0', std::string(cuda_injection_variable) + "=") &&
      (has_entry_with(process, "environ", '\0', "=") ||
       !has_entry_with(process, "environ", '\0', ""));
  // The driver comes last, since a process that has just ended has nothing in any of these files.
  return has_lost_variable && !has_started_watcher(process) &&
         has_entry_with(process, "maps", '\n', "/libcuda.so");
}

}  // namespace

std::set<std::string> faults_of_unwatched(const std::set<pid_t>& processes) {
  std::set<std::string> faults;
  for (const pid_t each : processes) {
    if (!looks_unwatched(each)) continue;
    // A launcher may have become its program between two of those files, so look again.
    const std::string name = name_of_process(each);
    if (name == "nvidia-smi" || !looks_unwatched(each)) continue;
    faults.insert(fmt::format(
        "{} loaded CUDA without {}, and was not measured. Pass the environment on to it",
        quote(name), cuda_injection_variable));
  }
  return faults;
}

}  // namespace vramledger
