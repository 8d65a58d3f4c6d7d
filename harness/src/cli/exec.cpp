// The exec command: makes a case from flags, and judges it or stores its baseline.

#include "cli/commands.hpp"
#include "cli/gating.hpp"
#include "cli/program_flags.hpp"
#include "cli/update_hint.hpp"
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

expectation parse_expectation(const options::exec& given) {
  const std::size_t colon = given.expect.find(':');
  expectation expected{parse_choice<check>(given.expect.substr(0, colon))};
  if (colon != std::string::npos) expected.range = stored_form_of(given.expect.substr(colon + 1));
  if (!given.against.empty()) expected.against = stored_form_of(given.against);
  return expected;
}

rules rules_of(const options::exec& given) {
  rules asked{.counted = parse_size("--counted", given.counted),
              .budget = parse_size("--budget", given.budget)};
  if (!given.counted_at.empty())
    asked.counted_at =
        placed("--counted-at", [&] { return parse_choice<counted_moment>(given.counted_at); });
  for (const std::string& text : given.tolerances)
    placed("--tolerance " + text, [&] { add_tolerance(text, asked); });
  if (!given.expect.empty())
    asked.expected = placed("--expect", [&] { return parse_expectation(given); });
  return asked;
}

program program_to_judge(const options::exec& given) {
  program watched = program_of(given.watching, "exec");
  watched.inputs = given.inputs;
  watched.ignored_arguments = given.ignored_arguments;
  if (given.steps)
    watched.least_steps = placed("--steps", [&] { return as_count(*given.steps, limits::bytes); });
  if (given.warmup)
    watched.warmup = placed("--warmup", [&] { return as_count(*given.warmup, limits::bytes); });
  for (const std::string& text : given.suppress)
    watched.suppressions.push_back(suppression::parse(text));
  return watched;
}

bool has_storing_flags(const options::storing& given) {
  const approval_options& approval = given.approval;
  return given.runs > 1 || given.dry_run || approval.accept_all_debt ||
         !approval.accepted_debt.empty() || approval.only_measured;
}

}  // namespace

int exec_command(const options::exec& given) {
  if (!given.update && has_storing_flags(given.storing)) {
    throw input_error("exec",
                      "--runs, --dry-run, --accept-debt and --only are for storing a baseline",
                      "Add --update, or leave them out");
  }
  case_spec spec{.name = placed("--name", [&] { return as_case_name(given.name); }),
                 .description = given.description,
                 .asked = rules_of(given),
                 .watched = program_to_judge(given)};
  if (const std::optional<double>& seconds = given.watching.timeout)
    spec.timeout_seconds = placed("--timeout", [&] { return as_timeout(*seconds); });
  case_set one{.cases = {std::move(spec)},
               .hint = update_hint_for_exec(given),
               .runs_without_gpu = !given.skip_without_gpu};
  const console out(stderr, given.measuring.outputs.verbose);
  return given.update ? update_cases(std::move(one), given.measuring, given.storing, out)
                      : judge_cases(std::move(one), given.measuring, out);
}

}  // namespace vramledger
