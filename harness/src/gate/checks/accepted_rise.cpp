#include <algorithm>
#include <cmath>

#include "gate/checks/row_writers.hpp"

namespace vramledger {
namespace {

// A rebuild every 7 steps for every 8 is the same code. A leak on twice as many steps is not.
constexpr double most_change_of_pace = 1.2;

double ratio_of(double now, double then) {
  return now / std::max(then, 1.0);
}

double grain_of(const accepted_rise& rise) {
  return rise.slack + 2 * rise.turn + std::max(rise.stored, rise.expected) / 16;
}

accepted_rise by_own_clock(const owner& each, std::optional<double> by_steps) {
  const block_trend& then = *each.before.trend;
  const lasting_rise& now = each.now.trend->rise;
  // It may allocate more often only as far as the run around it is longer.
  const double by_run = std::max({1.0, ratio_of(now.calls, then.rise.calls), by_steps.value_or(1)});
  double longer =
      std::min(ratio_of(now.blocks_made, then.rise.blocks_made), most_change_of_pace * by_run);
  // A line that now makes fewer temporaries still leaks as much in a step.
  if (by_steps && each.now.bytes[number::growth] > 0 && each.before.bytes[number::growth] > 0)
    longer = std::max(longer, *by_steps);

  accepted_rise rise{then.rise.bytes, then.rise.bytes * longer, now.bytes,
                     bytes_in_a_turn(then.rise)};
  const bool has_other_length = now.blocks_made != then.rise.blocks_made;
  const bool keeps_some = then.rise.blocks > 0 && then.rise.blocks != then.rise.blocks_made;
  if (has_other_length && keeps_some)
    rise.slack = std::max((1 + longer) * rise.turn, rise.expected / 8);
  if (then.sizes_vary) rise.slack += rise.expected / 4;
  if (has_other_length || by_steps.value_or(1) != 1) rise.grain = grain_of(rise);
  return rise;
}

// For a baseline that has no trends, and knows only a growth for each step.
accepted_rise by_the_steps(const owner& each, std::optional<double> by_steps,
                           const measurement& now, const measurement& then) {
  const double growth = each.level_before(number::growth);
  // Such a baseline took the step of each of several optimizers for a step of its own.
  const bool is_of_optimizers = by_steps && then.kernel && then.kernel->is_the_optimizer;
  const double optimizers = is_of_optimizers ? std::max(1.0, std::round(1 / *by_steps)) : 1;
  const double longer = by_steps.value_or(1) * optimizers;
  const double in_steps = each.level_now(number::growth) * static_cast<double>(now.steps);
  const lasting_rise& found = each.now.trend->rise;
  accepted_rise rise{.stored = growth * static_cast<double>(then.steps)};
  rise.expected = rise.stored * longer;
  rise.turn = bytes_in_a_turn(found);
  rise.found = by_steps && in_steps > 0 ? in_steps : found.bytes;
  if (by_steps == 1.0 && now.window == then.window) return rise;
  // One block more or fewer in a window is four over the run.
  if (growth < rise.turn) rise.slack = 4 * rise.turn * std::max(longer, 1.0);
  rise.grain = grain_of(rise);
  return rise;
}

}  // namespace

std::optional<accepted_rise> accepted_rise_of(const owner& each, const table& beside) {
  if (beside.then == nullptr || !each.now.trend || each.now.trend->kind == trend_kind::level)
    return std::nullopt;
  const measurement& now = beside.now;
  const measurement& then = *beside.then;
  std::optional<double> by_steps;
  if (beside.has_same_steps && then.window > 0)
    by_steps = ratio_of(static_cast<double>(now.steps), static_cast<double>(then.steps));
  if (then.lacks(missing_fact::block_counts))
    return each.before.bytes[number::growth] > 0
               ? std::optional(by_the_steps(each, by_steps, now, then))
               : std::nullopt;
  const std::optional<block_trend>& before = each.before.trend;
  const bool has_grown_alike =
      before && before->kind >= trend_kind::cache &&
      (before->kind == trend_kind::resized) == (each.now.trend->kind == trend_kind::resized);
  return has_grown_alike ? std::optional(by_own_clock(each, by_steps)) : std::nullopt;
}

double bytes_in_a_turn(const lasting_rise& rise) {
  if (rise.blocks == 0) return rise.bytes / std::max(rise.turns, 1.0);
  return rise.bytes / rise.blocks *
         std::max(std::round(rise.blocks / std::max(rise.turns, 1.0)), 1.0);
}

}  // namespace vramledger
