#include "measure/launch/program_environment.hpp"

#include <cstdlib>

#include "common/base/posix.hpp"
#include "common/base/split.hpp"
#include "common/contract/watch_settings.hpp"
#include "common/known/libraries.hpp"
#include "common/support/text.hpp"

namespace vramledger {
namespace {

constexpr std::string_view hooks_folder = "vramledger/python";

}  // namespace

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
  const std::string hooks = watcher_library().parent_path() / hooks_folder;
  const std::string path = variable_in_program(variables, "PYTHONPATH").value_or("");
  variables["PYTHONPATH"] = path.empty() ? hooks : hooks + ':' + path;
}

void remove_injection_variables() {
  unsetenv(cuda_injection_variable);
  unsetenv(nvtx_injection_variable);
  std::vector<std::string> path = split(environment("PYTHONPATH"), ':');
  std::erase_if(path, [](const std::string& folder) { return folder.ends_with(hooks_folder); });
  path.empty() ? unsetenv("PYTHONPATH") : setenv("PYTHONPATH", join(path, ":").c_str(), 1);
}

std::string other_tools(std::string_view list, std::string_view tool) {
  std::vector<std::string> others;
  for (const std::string_view each : nonempty_parts(list, ';')) {
    if (base_name(each) != base_name(tool)) others.emplace_back(each);
  }
  return join(others, ";");
}

}  // namespace vramledger
