#include "measure/launch/program_environment.hpp"

#include <cstdlib>

#include "common/contract/watch_settings.hpp"
#include "common/known/libraries.hpp"

namespace vramledger {

std::optional<std::string> programs_variable(const variable_map& variables, const char* name) {
  if (const auto given = variables.find(name); given != variables.end()) return given->second;
  const char* ours = std::getenv(name);
  return ours != nullptr ? std::optional<std::string>(ours) : std::nullopt;
}

std::filesystem::path watcher_library() {
  return (std::filesystem::read_symlink("/proc/self/exe").parent_path() / VRAMLEDGER_BIN_TO_LIB /
          watcher_file_name)
      .lexically_normal();
}

void add_ways_in(variable_map& variables) {
  variables[cuda_injection_variable] = variables[nvtx_injection_variable] = watcher_library();
  const std::string hooks = watcher_library().parent_path() / "vramledger/python";
  const std::string theirs = programs_variable(variables, "PYTHONPATH").value_or("");
  variables["PYTHONPATH"] = theirs.empty() ? hooks : hooks + ':' + theirs;
}

}  // namespace vramledger
