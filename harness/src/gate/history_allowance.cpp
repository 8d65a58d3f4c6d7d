#include "gate/history_allowance.hpp"

#include <algorithm>

#include "data/step_swing.hpp"
#include "gate/policy.hpp"

namespace vramledger {
namespace {

double for_order(const measurement& stored, gauge tensors, number which) {
  const step_swing swing = swing_of(stored, tensors);
  const double rounding =
      std::min(swing.of_highs, rounding_in_pool(stored[tensors].or_zero(which)));
  // Any batch may fall into the warm-up, and a peak holds some of the batch before its own.
  return (which == number::step_peak ? swing.of_highs : swing.of_lows) + rounding;
}

bool has_tuned(const measurement& figures) {
  return std::ranges::any_of(figures.blocks, [](const block_group& group) {
    return group.role == block_role::cache && group.measure == gauge::pooled;
  });
}

double for_tuning(const measurement& now, const measurement& stored, number which) {
  const bool is_by_chance = has_tuned(now) || has_tuned(stored);
  // XLA's arrays are counted by their own sizes, so only its scratch varies.
  const bool is_of_arrays =
      which == number::steady && std::ranges::count(now.pools, "XLA", &pool_figures::name) > 0;
  return is_by_chance && !is_of_arrays ? rounding_in_pool(stored[gauge::pooled].or_zero(which)) : 0;
}

}  // namespace

padding_change padding_change_between(const measurement& now, const measurement& stored) {
  padding_change change;
  for (const padding_choice& choice : now.paddings) {
    const auto before = std::ranges::find(stored.paddings, choice.name, &padding_choice::name);
    if (before == stored.paddings.end() || before->is_padded == choice.is_padded) continue;
    change.names.push_back(choice.name);
    change.bytes += choice.bytes;
  }
  return change;
}

double allowance_for_history(const measured_run& run, const measurement& stored, gauge measure,
                             number which) {
  const std::optional<gauge> tensors = gauge_of_tensors(stored, run.runs_python);
  const bool holds_tensors =
      measure == tensors || (measure == gauge::measured && tensors == gauge::allocated);
  const bool is_a_level =
      which == number::steady || which == number::peak || which == number::step_peak;
  if (!tensors || !holds_tensors || !is_a_level || !has_default_policy(run, measure)) return 0;
  // Padded copies do not outlive their step.
  const double for_padding =
      which == number::steady ? 0 : padding_change_between(run.figures, stored).bytes;
  return std::max(for_order(stored, *tensors, which), for_tuning(run.figures, stored, which)) +
         for_padding;
}

}  // namespace vramledger
