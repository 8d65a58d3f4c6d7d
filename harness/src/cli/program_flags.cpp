#include "cli/program_flags.hpp"

#include "script/language/values.hpp"

namespace vramledger {

program program_of(const options::watching& given, const std::string& command) {
  if (given.command.empty())
    throw input_error(command, "there is no program to watch", "Name it after --");
  program watched{.command = given.command,
                  .folder = given.folder,
                  .step = given.step,
                  .wrappers = given.wrappers};
  if (given.step.choices() > 1) {
    throw input_error(command, "--step, --step-kernel and --no-step each say what the step is",
                      "Give one of them");
  }
  for (const std::string& name : given.opaque_pools)
    watched.opaque_pools.push_back(placed("--opaque-pool", [&] { return as_pool_name(name); }));

  for (const std::string& text : given.environment) {
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw input_error("--env " + text, "this sets no variable", "Write NAME=VALUE");
    watched.environment[text.substr(0, equals)] = text.substr(equals + 1);
  }
  return watched;
}

}  // namespace vramledger
