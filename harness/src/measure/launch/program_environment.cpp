#include "measure/launch/program_environment.hpp"

#include <cstdlib>

#include "common/contract/watch_settings.hpp"
#include "common/known/libraries.hpp"

namespace vramledger {

std::optional<std::string> variable_in_program(const variable_map& variables, const char* name) {
  if (const auto given = variables.find(name); given != variables.end()) return given->second;
  const char* inherited = std::getenv(name);
  return inherited != nullptr ? std::optional<std::string>(inherited) : std::nullopt;
}

std::filesystem::path watcher_library() {
  return (std::filesystem::read_symlink("/proc/self/exe").parent_path() / VRAMLEDGER_BIN_TO_LIB /
          watcher_file_name)
      .lexically_normal();
}

void add_injection_variables(variable_map& variables) {
  variables[cuda_injection_variable] = variables[nvtx_injection_variable] = watcher_library();
  const std::string hooks = watcher_library().parent_path() / "vramledger/python";
  const std::string path = variable_in_program(variables, "PYTHONPATH").value_or("");
  variables["PYTHONPATH"] = path.empty() ? hooks : hooks + ':' + path;
}

}  // namespace vramledger
