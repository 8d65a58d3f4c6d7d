// Scales an owner's growth in the baseline to the length of this run.

#include <algorithm>
#include <cmath>

#include "gate/checks/row_writers.hpp"

namespace vramledger {
namespace {

// A rebuild every 7 steps in place of every 8 is the same code. A leak on twice as many steps is a
// regression.
constexpr double most_change_of_pace = 1.2;

double ratio_of(double now, double stored) {
  return now / std::max(stored, 1.0);
}

double level_error_of(const accepted_rise& rise) {
  return rise.count_error + 2 * rise.bytes_per_turn + std::max(rise.stored, rise.expected) / 16;
}

// The run's length is measured by how many blocks the owner made.
accepted_rise scaled_by_allocations(const owner& each, std::optional<double> step_ratio) {
  const block_trend& stored = *each.stored.trend;
  const lasting_rise& now = each.now.trend->rise;
  // The owner may allocate more often only as far as the whole run is longer.
  const double run_ratio =
      std::max({1.0, ratio_of(now.calls, stored.rise.calls), step_ratio.value_or(1)});
  double length_ratio =
      std::min(ratio_of(now.blocks_made, stored.rise.blocks_made), most_change_of_pace * run_ratio);
  // A line that now makes fewer temporaries still leaks as much in a step.
  if (step_ratio && each.now.bytes[number::growth] > 0 && each.stored.bytes[number::growth] > 0)
    length_ratio = std::max(length_ratio, *step_ratio);

  accepted_rise rise{.stored = stored.rise.bytes,
                     .expected = stored.rise.bytes * length_ratio,
                     .found = now.bytes,
                     .bytes_per_turn = bytes_in_a_turn(stored.rise)};
  const bool has_other_length = now.blocks_made != stored.rise.blocks_made;
  const bool keeps_some = stored.rise.blocks > 0 && stored.rise.blocks != stored.rise.blocks_made;
  if (has_other_length && keeps_some)
    rise.count_error = std::max((1 + length_ratio) * rise.bytes_per_turn, rise.expected / 8);
  if (stored.sizes_vary) rise.count_error += rise.expected / 4;
  if (has_other_length || step_ratio.value_or(1) != 1) rise.level_error = level_error_of(rise);
  return rise;
}

// For an old baseline, which has no trends and stores only a growth for each step.
accepted_rise scaled_by_steps(const owner& each, std::optional<double> step_ratio,
                              const measurement& now, const measurement& stored) {
  const double growth = each.stored_level(number::growth);
  // With two optimizers, such a baseline counted two steps where a run now counts one.
  const bool is_of_optimizers = step_ratio && stored.kernel && stored.kernel->is_the_optimizer;
  const double optimizers = is_of_optimizers ? std::max(1.0, std::round(1 / *step_ratio)) : 1;
  const double length_ratio = step_ratio.value_or(1) * optimizers;
  const double in_steps = each.level_now(number::growth) * static_cast<double>(now.steps);
  const lasting_rise& found = each.now.trend->rise;
  accepted_rise rise{.stored = growth * static_cast<double>(stored.steps)};
  rise.expected = rise.stored * length_ratio;
  rise.bytes_per_turn = bytes_in_a_turn(found);
  rise.found = step_ratio && in_steps > 0 ? in_steps : found.bytes;
  if (step_ratio == 1.0 && now.window == stored.window) return rise;
  // A window is a quarter of the run, so one block more in a window looks like four over the run.
  if (growth < rise.bytes_per_turn)
    rise.count_error = 4 * rise.bytes_per_turn * std::max(length_ratio, 1.0);
  rise.level_error = level_error_of(rise);
  return rise;
}

}  // namespace

std::optional<accepted_rise> accepted_rise_of(const owner& each, const table& compared) {
  if (compared.stored == nullptr || !each.now.trend || each.now.trend->kind == trend_kind::level)
    return std::nullopt;
  const measurement& now = compared.now;
  const measurement& stored = *compared.stored;
  std::optional<double> step_ratio;
  if (compared.has_same_steps && stored.window > 0)
    step_ratio = ratio_of(static_cast<double>(now.steps), static_cast<double>(stored.steps));
  if (stored.lacks(missing_fact::block_counts))
    return each.stored.bytes[number::growth] > 0
               ? std::optional(scaled_by_steps(each, step_ratio, now, stored))
               : std::nullopt;
  const std::optional<block_trend>& stored_trend = each.stored.trend;
  const bool has_grown_alike =
      stored_trend && stored_trend->kind >= trend_kind::cache &&
      (stored_trend->kind == trend_kind::resized) == (each.now.trend->kind == trend_kind::resized);
  return has_grown_alike ? std::optional(scaled_by_allocations(each, step_ratio)) : std::nullopt;
}

double bytes_in_a_turn(const lasting_rise& rise) {
  if (rise.blocks == 0) return rise.bytes / std::max(rise.turns, 1.0);
  return rise.bytes / rise.blocks *
         std::max(std::round(rise.blocks / std::max(rise.turns, 1.0)), 1.0);
}

}  // namespace vramledger
