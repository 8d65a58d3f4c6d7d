#include "gate/accepted_rise.hpp"

#include <algorithm>
#include <cmath>

#include "gate/workload.hpp"

namespace vramledger {
namespace {

// A rebuild every 7 steps for every 8 is the same code. A leak on twice as many steps is not.
constexpr double most_change_of_pace = 1.2;

double ratio_of(double now, double then) {
  return now / std::max(then, 1.0);
}

// None if the two count different things, and the baseline has therefore lost its windows.
std::optional<double> ratio_of_steps(const measurement& now, const measurement& then) {
  if (now.window == 0 || then.window == 0) return std::nullopt;
  return ratio_of(static_cast<double>(now.steps), static_cast<double>(then.steps));
}

double bytes_in_a_turn(const lasting_rise& rise) {
  return rise.bytes /
         std::max(rise.blocks > 0 ? std::min(rise.blocks, rise.turns) : rise.turns, 1.0);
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

// A leak in ranges that are numbered by the step has no one owner there, but its debt has a rate.
double stored_growth_of(const owner& each, const baseline& stored) {
  const double own = each.before.bytes.or_zero(number::growth);
  if (own > 0 || each.shown().range.find('*') == std::string::npos) return own;
  const auto debt = std::ranges::find_if(stored.debt, [&](const debt_entry& entry) {
    return entry.raised == check::growth && entry.measure == each.shown().measure &&
           entry.cause == cause_of(each.shown());
  });
  return debt != stored.debt.end() ? debt->value : 0;
}

// For a baseline that has no trends, and knows only a growth for each step.
accepted_rise by_the_steps(const owner& each, double growth, const measurement& now,
                           const measurement& then) {
  const std::optional<double> by_steps = ratio_of_steps(now, then);
  // Such a baseline took the step of each of several optimizers for a step of its own.
  const bool is_of_optimizers = by_steps && then.kernel && then.kernel->is_the_optimizer;
  const double optimizers = is_of_optimizers ? std::max(1.0, std::round(1 / *by_steps)) : 1;
  const double longer = by_steps.value_or(1) * optimizers;
  const double in_steps = each.now.bytes.or_zero(number::growth) * static_cast<double>(now.steps);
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

std::optional<accepted_rise> accepted_rise_of(const owner& each, const measurement& now,
                                              const baseline& stored) {
  if (!each.now.trend || each.now.trend->kind == trend_kind::level) return std::nullopt;
  std::optional<accepted_rise> rise;
  if (const std::optional<block_trend>& then = each.before.trend) {
    const auto is_resized = [](const block_trend& trend) {
      return trend.kind == trend_kind::resized;
    };
    if (then->kind >= trend_kind::cache && is_resized(*then) == is_resized(*each.now.trend))
      rise = by_own_clock(each, ratio_of_steps(now, stored.figures));
  } else if (const double growth = stored_growth_of(each, stored);
             growth > 0 && !has_trends(stored.figures)) {
    rise = by_the_steps(each, growth, now, stored.figures);
  }
  if (!rise) return rise;
  // No figure varies by more than its highest value.
  const double spread = figures_of(stored.spread, each.shown().measure).or_zero(number::growth);
  rise->slack += std::min(spread * static_cast<double>(now.steps), rise->expected);
  return rise;
}

}  // namespace vramledger
