#include "gate/run_length.hpp"

#include <algorithm>

#include "gate/accepted_rise.hpp"
#include "gate/policy.hpp"

namespace vramledger {
namespace {

constexpr double page_of_a_pool = 32 * mib;
constexpr double widest_blur = 1.0 / 4;

constexpr std::array moving_levels{number::setup, number::peak, number::left, number::steady};

// By how much an owner's levels move, and with them those of its ranges and its gauge.
struct level_shift {
  figures of_owner;
  figures of_gauge;
  double of_ranges = 0;
};

bool is_highest_at_the_peak(const holdings& held, double grain) {
  return held.at_peak >= held.bytes.or_zero(number::peak) - grain;
}

// The share of a run's steps by which its last window may miss its place, for want of cuts. Points
// at one level are stored as one, so a gap that `period` explains is none.
double widest_gap_in(const measurement& run, gauge measure, double period) {
  if (run.window == 0 || !run.timeline.contains(measure)) return 0;
  std::int64_t reached = run.steps / 2;
  std::int64_t widest = 0;
  for (const timeline_point& point : run.timeline.at(measure)) {
    widest = std::max(widest, point.steps - reached);
    reached = std::max(reached, point.steps);
  }
  widest = std::max(widest, run.steps - reached);
  return std::max(static_cast<double>(widest) - period, 0.0) / static_cast<double>(run.steps);
}

// A loop has few cuts if another looked more like the step for a while.
double blur_by_gaps(const owner& each, const accepted_rise& rise, const measurement& now,
                    const measurement& then) {
  const double growth = each.before.bytes.or_zero(number::growth);
  if (growth <= 0) return 0;
  const gauge measure = each.shown().measure;
  const double period = std::max(1.0, rise.turn / growth);
  return std::min(widest_gap_in(now, measure, period) + widest_gap_in(then, measure, period),
                  widest_blur);
}

// In a run as long, the windows may still lie elsewhere by `blur`, a share of the `steps`.
level_shift shift_for_rise(const owner& each, const accepted_rise& rise, double steps,
                           double blur) {
  const double expected = rise.expected - rise.stored;
  const auto bounded = [&](double change, double leeway = 0) {
    return std::clamp(change, std::min(expected, 0.0) - rise.grain - leeway,
                      std::max(expected, 0.0) + rise.grain + leeway);
  };
  level_shift shift;
  for (const number which : moving_levels) shift.of_owner[which] = bounded(each.change_in(which));
  shift.of_owner[number::steady] = bounded(
      each.change_in(number::steady), blur * steps * each.before.bytes.or_zero(number::growth));
  shift.of_gauge = shift.of_owner;

  // A peak falls with a shorter pile only if it came when the pile was highest.
  const bool sets_the_peak = is_highest_at_the_peak(each.now, rise.grain) &&
                             is_highest_at_the_peak(each.before, rise.grain);
  const double of_peak = *shift.of_owner[number::peak];
  const double of_share = each.now.at_peak - each.before.at_peak;
  shift.of_ranges = sets_the_peak ? of_peak : std::max(of_peak, 0.0);
  // A prefill can set an owner's peak, and below that its blocks still grow.
  if (expected > 0)
    shift.of_ranges = std::max(shift.of_ranges, bounded(each.change_in(number::steady)));
  // A peak that comes with some rare event meets a longer pile only at the next such event.
  const double unexplained = std::max(each.change_in(number::peak) - of_peak, 0.0);
  shift.of_gauge[number::peak] = sets_the_peak || of_share > 0 ? bounded(of_share) : 0;
  if (expected > 0) shift.of_gauge[number::peak] = std::max(of_share - unexplained, 0.0);
  const bool grows_in_the_steps =
      each.now.bytes[number::growth] > 0 || each.now.trend->kind == trend_kind::resized;
  shift.of_gauge[number::step_peak] = grows_in_the_steps
                                          ? shift.of_ranges + 2 * rise.grain + blur * rise.stored
                                          : shift.of_owner[number::steady];
  return shift;
}

// Rounding, idle pages and the driver's own part grow with the blocks and objects that bring them.
level_shift shift_for_overhead(const owner& each, double longer) {
  const double grain =
      each.shown().role == block_role::idle_pool ? page_of_a_pool : least_measured_tolerance;
  const double gained =
      each.before.bytes.or_zero(number::peak) - each.before.bytes.or_zero(number::setup);
  const double most = std::max(gained, 0.0) * (longer - 1) * 1.25 + grain;
  level_shift shift;
  for (const number which : moving_levels)
    shift.of_owner[which] = std::clamp(each.change_in(which), 0.0, most);
  shift.of_gauge = shift.of_owner;
  shift.of_gauge[number::peak] = std::clamp(each.now.at_peak - each.before.at_peak, 0.0, most);
  shift.of_gauge[number::step_peak] = shift.of_owner[number::peak];
  return shift;
}

// A block that comes late, or lives for many steps, is in the last window of some counts only.
bool is_steady_by_count(const owner& each, const measurement& now, const measurement& then) {
  if (each.stored.empty() || !each.now.trend || each.change_in(number::steady) <= 0) return false;
  const block_trend& trend = *each.now.trend;
  const double shorter =
      std::min(1.0, static_cast<double>(now.steps) / static_cast<double>(then.steps));
  const bool allocates_as_often =
      !each.before.trend || trend.blocks_made >= shorter * each.before.trend->blocks_made / 2;
  const bool is_slow =
      trend.blocks_made < static_cast<double>(now.steps) || trend.most_blocks >= several_blocks;
  // What the set-up now keeps is no matter of count, unless it fills and empties all through the
  // run.
  const bool fills_and_empties =
      trend.most_blocks >= several_blocks && trend.blocks_made >= 2 * trend.most_blocks;
  return each.change_in(number::peak) <= 0 && allocates_as_often && is_slow &&
         (each.change_in(number::setup) <= 0 || fills_and_empties);
}

level_shift shift_of_steady(const owner& each) {
  level_shift shift;
  shift.of_owner[number::steady] = shift.of_gauge[number::steady] = each.change_in(number::steady);
  return shift;
}

void add_shift(figures& stored, const figures& shift) {
  for (const number which : all_numbers) {
    if (stored[which]) *stored[which] += shift.or_zero(which);
  }
}

// `each` points into `original`, of which `moved` is a copy.
void apply(const level_shift& shift, const owner& each, const measurement& original,
           measurement& moved) {
  const block_group& group = each.shown();
  if (!each.stored.empty()) {
    block_group& stored = moved.blocks[each.stored[0] - original.blocks.data()];
    add_shift(stored.bytes, shift.of_owner);
    stored.at_peak += shift.of_gauge.or_zero(number::peak);
  }
  for (range_figures& range : moved.ranges) {
    if (is_within(group.range, range.path) && range.gauges.contains(group.measure))
      *range.gauges[group.measure][number::peak] += shift.of_ranges;
  }
  for (auto& [measure, values] : moved.gauges) {
    const bool holds_the_blocks = measure == gauge::measured && group.measure == gauge::allocated;
    if (measure == group.measure || holds_the_blocks) add_shift(values, shift.of_gauge);
  }
  const bool is_taken = group.measure == gauge::allocated || group.measure == gauge::managed ||
                        (group.measure == gauge::pooled && moved.net);
  if (is_taken) add_shift(moved.taken_exact, shift.of_gauge);
  if (is_taken || group.measure == gauge::measured) add_shift(moved.taken_measured, shift.of_gauge);
}

// Owners are not all at their lowest at one moment, so a total moves with the windows in ways that
// none of them does. It is held to what they rose by.
void hold_steady_to_its_owners(measurement& moved, const measurement& now,
                               const gauge_figures& rises) {
  for (auto& [measure, values] : moved.gauges) {
    figure& limit = values[number::steady];
    if (!limit || !now[measure][number::steady]) continue;
    double rise = figures_of(rises, measure).or_zero(number::steady);
    if (!is_exact(measure)) rise += figures_of(rises, gauge::allocated).or_zero(number::steady);
    const double by_owners = *now[measure][number::steady] - rise;
    limit = is_exact(measure) ? by_owners : std::max(*limit, by_owners);
  }
}

// A shorter run has a shorter warm-up, so the peak of its steps takes in earlier ones.
void take_in_earlier_steps(measurement& stored, const measurement& now) {
  const auto first_window_of = [](const measurement& run) { return run.steps - 3 * run.window; };
  if (first_window_of(now) >= first_window_of(stored)) return;
  for (auto& [measure, values] : stored.gauges) {
    figure& limit = values[number::step_peak];
    if (!limit || !stored.timeline.contains(measure)) continue;
    for (const timeline_point& point : stored.timeline.at(measure)) {
      if (point.steps <= first_window_of(now)) continue;
      const double high = std::min(static_cast<double>(point.high), values.or_zero(number::peak));
      const bool is_in_both = point.steps > first_window_of(stored);
      if (is_in_both) break;
      limit = std::max(*limit, high);
    }
  }
}

}  // namespace

std::optional<baseline> at_length_of(const measurement& now, const baseline& stored,
                                     bool has_coarse_windows) {
  const measurement& then = stored.figures;
  const bool has_other_windows =
      now.window > 0 && then.window > 0 && (now.steps != then.steps || has_coarse_windows);
  const bool has_grown = std::ranges::any_of(then.blocks, [](const block_group& group) {
    return group.trend && group.trend->kind >= trend_kind::resized;
  });
  if (!has_other_windows && !has_grown && stored.debt.empty()) return std::nullopt;

  // The windows move by a step or so with the kernels around them.
  const auto steps = static_cast<double>(std::max<std::int64_t>(then.steps, 1));
  const double blur = has_coarse_windows ? widest_blur : std::max(1 / steps, 1.0 / 32);
  baseline moved = stored;
  const std::vector<owner> owners = pair_owners(now, &stored);
  gauge_figures rises;  // of `steady`, beyond what the length explains
  bool has_moved = false;
  const auto move = [&](const owner& each, const level_shift& shift) {
    apply(shift, each, then, moved.figures);
    figures& rise = rises[each.shown().measure];
    rise[number::steady] = rise.or_zero(number::steady) - shift.of_owner.or_zero(number::steady);
    has_moved = true;
  };

  std::optional<double> longer;  // than the baseline's, the longest of what grows
  if (has_other_windows && then[gauge::measured][number::growth] > 0)
    longer = std::max(1.0, static_cast<double>(now.steps) / steps);
  for (const owner& each : owners) {
    figures& of_gauge = rises[each.shown().measure];
    of_gauge[number::steady] = of_gauge.or_zero(number::steady) + each.change_in(number::steady);
    const std::optional<accepted_rise> rise = accepted_rise_of(each, now, stored);
    if (rise && each.now.trend->kind != trend_kind::cache) {
      const double own_blur = std::max(blur, blur_by_gaps(each, *rise, now, then));
      move(each, shift_for_rise(each, *rise, steps, own_blur));
      if (rise->grain > 0)
        longer = std::max(longer.value_or(1), rise->expected / std::max(rise->stored, 1.0));
    } else if (has_other_windows && is_steady_by_count(each, now, then)) {
      move(each, shift_of_steady(each));
      longer = longer.value_or(1);
    }
  }
  for (const owner& each : owners) {
    if (longer && is_overhead(each.shown().role)) move(each, shift_for_overhead(each, *longer));
  }
  if (has_moved || has_other_windows) hold_steady_to_its_owners(moved.figures, now, rises);
  if (has_other_windows) take_in_earlier_steps(moved.figures, now);
  return moved;
}

}  // namespace vramledger
