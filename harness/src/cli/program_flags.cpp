#include "cli/program_flags.hpp"

#include "script/language/values.hpp"

namespace vramledger {
namespace {

void add_tolerance(const std::string& text, rules& asked) {
  const std::size_t equals = text.find('=');
  const tolerance allowed = parse_tolerance(text.substr(equals + 1), {});
  if (equals != std::string::npos) {
    asked.tolerances[parse_choice<gauge>(text.substr(0, equals))] = allowed;
    return;
  }
  for (const gauge measure : all_gauges) {
    if (counts_bytes(measure)) asked.tolerances.try_emplace(measure, allowed);
  }
}

}  // namespace

program program_of(const options::watching& given, const std::string& command) {
  if (given.command.empty())
    throw input_error(command, "there is no program to watch", "Name it after --");
  return watching_of(given, command);
}

program watching_of(const options::watching& given, const std::string& command) {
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

void take_judging_flags(program& watched, const options::judging& given) {
  watched.ignored_arguments = given.ignored_arguments;
  for (const std::string& text : given.suppress)
    watched.suppressions.push_back(suppression::parse(text));
}

rules rules_of(const options::judging& given) {
  rules asked{.budget = parse_size("--budget", given.budget)};
  for (const std::string& text : given.tolerances)
    placed("--tolerance " + text, [&] { add_tolerance(text, asked); });
  return asked;
}

figure parse_size(const char* flag, const std::string& text) {
  if (text.empty()) return std::nullopt;
  return placed(flag, [&] { return static_cast<double>(as_size(parse_constant(text))); });
}

void refuse_storing_flags(const options::storing& given, const std::string& command) {
  const approval_options& approval = given.approval;
  if (given.runs > 1 || given.dry_run || approval.accept_all_debt ||
      !approval.accepted_debt.empty() || approval.only_measured) {
    throw input_error(command,
                      "--runs, --dry-run, --accept-debt and --only are for storing a baseline",
                      "Add --update, or leave them out");
  }
}

}  // namespace vramledger
