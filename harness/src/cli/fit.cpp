// The fit command.

#include "predict/fit/fit.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/device_request.hpp"
#include "cli/selection.hpp"
#include "report/totals.hpp"
#include "script/language/values.hpp"

namespace vramledger {
namespace {

param_values fixed_params(const case_file& file, const options::fit& given) {
  param_values settings = parse_settings(given.settings);
  settings[given.param] = 1;
  for (const auto& [name, value] : settings) {
    if (file.has_param(name)) continue;
    const std::vector<std::string_view> names(file.param_names().begin(), file.param_names().end());
    throw input_error(given.file, "there is no param " + quote(name), suggest(name, names));
  }
  const std::vector<param_values> variants = file.variants(settings);
  if (variants.size() > 1)
    throw input_error(given.file, "the case sweeps other params too",
                      "Fix each of them with --set NAME=VALUE");
  return variants[0];
}

// Notes on why the user may expect another answer: from the card's name, or from the case's own key
// "fits".
std::vector<std::string> remarks_on_memory(const case_file& file, const param_values& variant,
                                           const fit_question& goal, const model_profile& card) {
  std::vector<std::string> remarks{remark_on_gigabytes(file, variant, goal, card)};
  const std::optional<fit_question> own = file.instantiate(variant).fits;
  if (own && own->param == goal.param) {
    const model_profile own_card = load_model_profile(own->card);
    if (room_for(*own, own_card) != room_for(goal, card)) {
      remarks.push_back(fmt::format(
          "the case's reports give another answer: its key \"fits\" leaves {} of {}, for the {}",
          format_bytes(room_for(*own, own_card)), format_bytes(memory_for(*own, own_card)),
          own_card.card));
    }
  }
  std::erase(remarks, "");
  return remarks;
}

}  // namespace

int fit_command(const options::fit& given) {
  const device_request request(given.device);
  if (request.wanted == device_request::kind::cuda)
    throw input_error("--device " + given.device.name, "fit runs on the model",
                      "Use model or model:CARD");
  const model_profile& card = request.model;
  fit_question goal{.param = given.param, .margin = placed("--margin", [&] {
                                            return parse_tolerance(given.margin, {});
                                          })};
  if (!given.memory.empty())
    goal.memory = placed("--memory", [&] { return as_size(parse_constant(given.memory)); });
  const double memory = memory_for(goal, card);
  const double kept_free = memory - room_for(goal, card);

  const case_file file = case_file::load(given.file);
  param_values variant = fixed_params(file, given);
  const fit_answer answer = fit(file, variant, given.param, card, memory - kept_free);
  const console err(stderr);
  if (!answer.doubt.empty()) {
    err.line("what fits is not judged: " + answer.doubt);
    return exit_code_of(verdict::unknown);
  }
  const std::string needs = fmt::format(
      "{} needs {}{} with the context, of {} less a margin of {} ({}); predicted for {}",
      answer.run.name, is_approximate(answer.run) ? "about " : "",
      format_bytes(card_bytes_needed(answer.run.figures)), format_bytes(memory), given.margin,
      format_bytes(kept_free), card.card);
  if (!answer.value) {
    err.line("nothing fits: " + needs);
    return exit_code_of(verdict::fail);
  }
  err.line(needs);
  if (answer.run.explained) err.print(render_sizes(answer.run, err.style()));
  for (const std::string& remark : notes_on_sizes(answer.run)) err.line(remark);
  variant[given.param] = *answer.value;
  for (const std::string& remark : remarks_on_memory(file, variant, goal, card)) err.line(remark);
  for (const broken_assertion& broken : answer.run.broken_assertions)
    err.line("at this value an assertion fails: " + broken.message);
  console(stdout).line(std::to_string(*answer.value));
  return 0;
}

}  // namespace vramledger
