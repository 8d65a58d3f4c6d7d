// The exec command: makes a case from flags, and judges it or stores its baseline.

#include "cli/commands.hpp"
#include "cli/gating.hpp"
#include "cli/program_flags.hpp"
#include "cli/update_hint.hpp"
#include "script/language/values.hpp"

namespace vramledger {
namespace {

expectation parse_expectation(const options::exec& given) {
  const std::size_t colon = given.expect.find(':');
  expectation expected{parse_choice<check>(given.expect.substr(0, colon))};
  if (colon != std::string::npos) expected.range = stored_form_of(given.expect.substr(colon + 1));
  if (!given.against.empty()) expected.against = stored_form_of(given.against);
  return expected;
}

rules rules_of_exec(const options::exec& given) {
  rules asked = rules_of(given.judging);
  asked.counted = parse_size("--counted", given.counted);
  if (!given.counted_at.empty())
    asked.counted_at =
        placed("--counted-at", [&] { return parse_choice<counted_moment>(given.counted_at); });
  if (!given.expect.empty())
    asked.expected = placed("--expect", [&] { return parse_expectation(given); });
  return asked;
}

program program_to_judge(const options::exec& given) {
  program watched = program_of(given.watching, "exec");
  watched.inputs = given.inputs;
  take_judging_flags(watched, given.judging);
  if (given.steps)
    watched.least_steps = placed("--steps", [&] { return as_count(*given.steps, limits::bytes); });
  if (given.warmup)
    watched.warmup = placed("--warmup", [&] { return as_count(*given.warmup, limits::bytes); });
  for (const std::string& text : given.elastic) watched.elastic.push_back(suppression::parse(text));
  if (given.load && given.load->empty())
    throw input_error("--load", "the command is empty", "Give one that sends requests");
  if (given.load) watched.server = {.load = *given.load, .ready = given.ready};
  return watched;
}

}  // namespace

int exec_command(const options::exec& given) {
  if (!given.update) refuse_storing_flags(given.storing, "exec");
  case_spec spec{.name = placed("--name", [&] { return as_case_name(given.name); }),
                 .description = given.description,
                 .asked = rules_of_exec(given),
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
