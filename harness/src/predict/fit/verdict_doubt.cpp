#include "predict/fit/verdict_doubt.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/support/error.hpp"
#include "measure/script_run.hpp"
#include "script/language/formula_list.hpp"
#include "script/language/script.hpp"

namespace vramledger {
namespace {

// Multiplies each approximate size by `times`. None if the script then cannot run.
figure bytes_needed_with(std::int64_t times, const case_spec& spec, const model_profile& card) {
  try {
    return card_bytes_needed(
        predict(spec, card, {.approximate_size_factor = times, .explains = false}).result.figures);
  } catch (const input_error&) {
    return std::nullopt;
  }
}

bool is_at_a_recorded_size(const case_spec& spec) {
  const auto is_as_in_the_case = [&](const param_values::value_type& param) {
    return spec.sizes->params.at(param.first) == std::to_string(param.second);
  };
  return spec.recorded && std::ranges::any_of(spec.recorded->sizes, [&](const param_values& size) {
           return std::ranges::all_of(size, is_as_in_the_case);
         });
}

}  // namespace

std::string doubt_about_verdict(const case_spec& spec, const model_profile& card, double limit) {
  if (!spec.operations->has_approximate_sizes) return "";
  const figure needed = bytes_needed_with(1, spec, card);
  // An estimate lies on or above each recorded run, so a pass at such a size is sure.
  if (!needed || (*needed <= limit && is_at_a_recorded_size(spec))) return "";
  // Doubling the estimates shows their part in the peak, and in moments that are nearly the peak.
  const figure doubled = bytes_needed_with(2, spec, card);
  const bool is_dominated = !doubled || *doubled - *needed > *needed / 2;
  if (!is_dominated || bytes_needed_with(0, spec, card) > limit) return "";
  return fmt::format(
      "most of the peak is an estimate, since {}. Run the program at that size with exec, or "
      "record it at larger sizes",
      describe_missing_formulas(spec.sizes->formulas));
}

}  // namespace vramledger
