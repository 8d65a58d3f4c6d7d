#include "measure/program_environment.hpp"

#include "base/posix.hpp"
#include "contract/watch_settings.hpp"
#include "data/known_libraries.hpp"

namespace vramledger {
namespace {

using variable_map = std::map<std::string, std::string>;

std::string variable_in(const variable_map& variables, const char* name) {
  const auto given = variables.find(name);
  return given != variables.end() ? given->second : std::string(environment(name));
}

std::string put_first(const std::string& ours, char separator, const std::string& theirs) {
  return theirs.empty() ? ours : ours + separator + theirs;
}

void add_kokkos_tool(variable_map& variables) {
  // Kokkos refuses to start if its older name for the variable says something else.
  constexpr const char* older_variable = "KOKKOS_PROFILE_LIBRARY";
  const bool is_declined =
      variables.contains(kokkos_tools_variable) && variables[kokkos_tools_variable].empty();
  if (is_declined) return;
  const std::string older = variable_in(variables, older_variable);
  const std::string newer = variable_in(variables, kokkos_tools_variable);
  const std::string tools = put_first(watcher_library(), ';', newer.empty() ? older : newer);
  variables[kokkos_tools_variable] = tools;
  if (!older.empty()) variables[older_variable] = tools;
}

}  // namespace

std::filesystem::path watcher_library() {
  return (std::filesystem::read_symlink("/proc/self/exe").parent_path() / VRAMLEDGER_BIN_TO_LIB /
          watcher_file_name)
      .lexically_normal();
}

void add_ways_in(variable_map& variables) {
  variables[cuda_injection_variable] = variables[nvtx_injection_variable] = watcher_library();
  add_kokkos_tool(variables);
  variables["PYTHONPATH"] = put_first(watcher_library().parent_path() / "vramledger/python", ':',
                                      variable_in(variables, "PYTHONPATH"));
}

}  // namespace vramledger
