#include "predict/fit/size_limits.hpp"

#include <fmt/core.h>

#include <cmath>

#include "common/support/text.hpp"
#include "measure/script_run.hpp"
#include "predict/fit/fit.hpp"
#include "predict/fit/verdict_doubt.hpp"

namespace vramledger {
namespace {

constexpr int points_on_a_curve = 16;
constexpr double curve_past_limit = 1.25;

// "an 80 GB card", as it is read aloud.
std::string card_text(const fit_question& request, const model_profile& card) {
  if (!request.memory) return "the " + card.card;
  constexpr std::int64_t gb = 1'000'000'000;
  const std::string size = *request.memory % gb == 0 ? fmt::format("{} GB", *request.memory / gb)
                                                     : format_bytes(*request.memory);
  const bool begins_with_a_vowel =
      size.starts_with('8') || size.starts_with("11 ") || size.starts_with("18 ");
  return fmt::format("{} {} card", begins_with_a_vowel ? "an" : "a", size);
}

// Values that are evenly spread on a logarithmic axis, and the recorded ones, which map to true.
std::map<std::int64_t, bool> values_to_plot(const case_spec& spec, const largest_fit& limit) {
  std::map<std::int64_t, bool> was_recorded;
  for (const param_values& size :
       spec.recorded ? spec.recorded->sizes : std::vector<param_values>{}) {
    if (const auto value = size.find(limit.param); value != size.end() && value->second > 0)
      was_recorded[value->second] = true;
  }
  const double most = curve_past_limit * static_cast<double>(limit.value.value_or(1));
  const double least = was_recorded.empty() ? std::max(1.0, most / 32)
                                            : static_cast<double>(was_recorded.begin()->first);
  for (int point = 0; point <= points_on_a_curve; ++point) {
    const double share = static_cast<double>(point) / points_on_a_curve;
    was_recorded.try_emplace(std::llround(least * std::pow(most / least, share)));
  }
  return was_recorded;
}

std::vector<array_share> largest_arrays_of(const measured_run& run) {
  constexpr std::size_t most_arrays = 5;
  std::vector<array_share> arrays;
  if (!run.explained) return arrays;
  for (const peak_owner& owner : first_of(run.explained->owners, most_arrays)) {
    if (owner.bytes > 0)
      arrays.push_back({owner.name, owner.bytes, owner.bytes / run.explained->peak});
  }
  return arrays;
}

peak_curve curve_for(const case_spec& spec, const fit_question& request) {
  const case_file file(*spec.source);
  const model_profile card = load_model_profile(request.card);
  const double room = room_for(request, card);
  const fit_answer largest = fit(file, spec.variant, request.param, card, room);
  peak_curve curve{.limit = {.param = request.param,
                             .card = card_text(request, card),
                             .room = room,
                             .value = largest.value,
                             .doubt = largest.doubt,
                             .arrays = largest_arrays_of(largest.run)}};
  param_values variant = spec.variant;
  for (const auto& [value, was_recorded] : values_to_plot(spec, curve.limit)) {
    variant[request.param] = value;
    try {
      const script_run run = predict(file.instantiate(variant), card, {.explains = false});
      curve.points.push_back({.value = value,
                              .bytes = card_bytes_needed(run.result.figures),
                              .was_recorded = was_recorded});
    } catch (const input_error&) {
      continue;  // a script need not run at every value
    }
  }
  if (!largest.doubt.empty()) curve.limit.value.reset();
  return curve;
}

}  // namespace

std::optional<sizing> measure_sizing(const case_spec& spec) {
  std::optional<sizing> sizes = spec.sizes;
  if (sizes && spec.asked.budget)
    sizes->budget_doubt =
        doubt_about_verdict(spec, load_model_profile(default_model), *spec.asked.budget);
  if (spec.fits) {
    sizes->curves.push_back(curve_for(spec, *spec.fits));
    sizes->curves.back().remark = remark_on_gigabytes(
        case_file(*spec.source), spec.variant, *spec.fits, load_model_profile(spec.fits->card));
    sizes->fits = sizes->curves.back().limit;
  }
  if (!spec.recorded) return sizes;
  for (const auto& [param, value] : spec.recorded->sizes.back()) {
    if (spec.fits && spec.fits->param == param) continue;
    fit_question request = spec.fits.value_or(fit_question{});
    request.param = param;
    try {
      sizes->curves.push_back(curve_for(spec, request));
    } catch (const input_error&) {
      continue;  // memory sets this param no limit, and nobody has asked for one
    }
  }
  return sizes;
}

measured_run predicted_run_of(const case_spec& spec) {
  measured_run run = predict(spec, load_model_profile(default_model)).result;
  run.sizes = measure_sizing(spec);
  return run;
}

}  // namespace vramledger
