#include "cli/commands.hpp"
#include "cli/gating.hpp"
#include "cli/program_flags.hpp"
#include "script/language/values.hpp"

namespace vramledger {
namespace {

figure parse_size(const char* flag, const std::string& text) {
  if (text.empty()) return std::nullopt;
  return placed(flag, [&] { return static_cast<double>(as_size(parse_constant(text))); });
}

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

expectation parse_expectation(const exec_flags& flags) {
  const std::size_t colon = flags.expect.find(':');
  expectation expected{parse_choice<check>(flags.expect.substr(0, colon))};
  if (colon != std::string::npos) expected.range = stored_form_of(flags.expect.substr(colon + 1));
  if (!flags.against.empty()) expected.against = stored_form_of(flags.against);
  return expected;
}

rules rules_of(const exec_flags& flags) {
  rules asked{.counted = parse_size("--counted", flags.counted),
              .budget = parse_size("--budget", flags.budget)};
  if (!flags.counted_at.empty())
    asked.counted_at =
        placed("--counted-at", [&] { return parse_choice<counted_moment>(flags.counted_at); });
  for (const std::string& text : flags.tolerances)
    placed("--tolerance " + text, [&] { add_tolerance(text, asked); });
  if (!flags.expect.empty())
    asked.expected = placed("--expect", [&] { return parse_expectation(flags); });
  return asked;
}

}  // namespace

int exec_command(const options& given) {
  const exec_flags& flags = given.exec;
  const approval_options& approval = given.approval;
  if (!flags.update && (given.runs > 1 || given.dry_run || approval.accept_all_debt ||
                        !approval.accepted_debt.empty() || approval.only_measured)) {
    throw input_error("exec",
                      "--runs, --dry-run, --accept-debt and --only are for storing a baseline",
                      "Add --update, or leave them out");
  }
  case_spec spec{.name = placed("--name", [&] { return as_case_name(flags.name); }),
                 .description = flags.description,
                 .asked = rules_of(flags),
                 .watched = program_of(flags, "exec")};
  if (flags.timeout)
    spec.timeout_seconds = placed("--timeout", [&] { return as_timeout(*flags.timeout); });
  return (flags.update ? update_cases : judge_cases)({std::move(spec)}, given,
                                                     console(stderr, given.verbose));
}

}  // namespace vramledger
