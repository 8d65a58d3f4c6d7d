#include "cli/program_flags.hpp"

#include "script/language/values.hpp"

namespace vramledger {

program program_of(const exec_flags& flags, const std::string& command) {
  if (flags.command.empty())
    throw input_error(command, "there is no program to watch", "Name it after --");
  program watched{.command = flags.command,
                  .folder = flags.folder,
                  .step = flags.step,
                  .wrappers = flags.wrappers,
                  .inputs = flags.inputs,
                  .ignored_arguments = flags.ignored_arguments};
  if (flags.step.choices() > 1) {
    throw input_error(command, "--step, --step-kernel and --no-step each say what the step is",
                      "Give one of them");
  }
  for (const std::string& name : flags.opaque_pools)
    watched.opaque_pools.push_back(placed("--opaque-pool", [&] { return as_pool_name(name); }));
  if (flags.steps)
    watched.least_steps = placed("--steps", [&] { return as_count(*flags.steps, limits::bytes); });
  if (flags.warmup)
    watched.warmup = placed("--warmup", [&] { return as_count(*flags.warmup, limits::bytes); });
  for (const std::string& text : flags.suppress)
    watched.suppressions.push_back(suppression::parse(text));
  for (const std::string& text : flags.environment) {
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw input_error("--env " + text, "this sets no variable", "Write NAME=VALUE");
    watched.environment[text.substr(0, equals)] = text.substr(equals + 1);
  }
  return watched;
}

}  // namespace vramledger
