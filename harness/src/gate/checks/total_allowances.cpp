// Gives a total, such as the peak, the allowances of the owners that it is made of. An owner passes
// on only what it used, so that one line's unused allowance cannot hide a new array elsewhere.

#include <span>

#include "gate/blame/blame_finder.hpp"
#include "gate/checks/row_writers.hpp"

namespace vramledger {
namespace {

using owner_list = std::span<const owner* const>;

// Grants as much of `rise` as `size` covers, and takes that off `rise`.
void grant(row& total, const owner& each, reason why, double size, double& rise) {
  if (size <= 0) return;
  total.allowances.push_back({.why = why,
                              .owner = format_owner(each.shown()),
                              .size = size,
                              .granted = std::clamp(rise, 0.0, size)});
  rise -= total.allowances.back().granted;
}

// Lowers the limit where a chance fall would hide a real rise. If a batch is 8 MiB smaller and a
// new array takes 5 MiB, the total falls by 3 MiB, but must fail.
// `net_excess` is what owners gained beyond their allowances, less what others really saved.
void withhold_chance_fall(row& total, double net_excess) {
  double rise = total.now - total.stored;
  for (const allowance& each : total.allowances) rise -= each.owner.empty() ? 0 : each.granted;
  const double withheld = std::clamp(net_excess - rise, 0.0, total.chance_fall);
  total.chance_fall -= withheld;
  total.stored -= withheld;
}

// For `steady` and `left`, where each owner has a level of its own.
void allow_by_levels(row& total, owner_list owners, const table& compared) {
  double net_excess = 0;
  double sum_of_rises = 0;
  double unused = 0;
  double at_other_lows = total.stored;  // becomes the total's lowest level less the owners' own
  double swing = 0;
  for (const owner* each : owners) {
    at_other_lows -= each->stored_level(total.which);
    double rise = each->change_in(total.which);
    const double fall = each->chance_fall_in(rise);
    sum_of_rises += rise;
    total.chance_fall += fall;
    for (const owner_allowance& allowed : each->allowances) {
      const double size = allowed.own_levels.or_zero(total.which);
      grant(total, *each, allowed.why, size, rise);
      swing += allowed.chance_fall;
      if (size > 0 && allowed.why != reason::rounding)
        unused += size - total.allowances.back().granted;
    }
    net_excess += rise + fall;
  }
  // The owners are not all at their lowest at one time, so a total can move though no owner does.
  const double peak = compared.stored_total(total.measure, number::peak).value_or(0);
  const double most_unexplained =
      compared.has_other_windows() ? peak - total.stored : std::min(at_other_lows, swing);
  if (total.which == number::steady) unused += std::max(most_unexplained, 0.0);
  const double unexplained = std::min(total.now - total.stored - sum_of_rises, unused);
  total.allow(compared.has_other_windows() ? reason::step_count : reason::input, unexplained,
              "lows at other moments");
  total.chance_fall += std::clamp(-unexplained, 0.0, unused);
  if (is_exact(total.measure)) withhold_chance_fall(total, net_excess);
}

// For the run's peak, where each owner's share is known.
void allow_by_shares(row& total, owner_list owners) {
  double net_excess = 0;
  for (const owner* each : owners) {
    double rise = each->now.at_peak - each->stored.at_peak;
    // If a varying owner's own peak has not fallen, a smaller share only means that the gauge
    // peaked at another time.
    const double own = each->own_change_in(number::peak);
    const bool varies = std::ranges::any_of(each->allowances, [](const owner_allowance& allowed) {
      return allowed.why != reason::rounding;
    });
    const double fall = varies && own + each->chance_fall_in(own) >= 0 ? std::max(-rise, 0.0)
                                                                       : each->chance_fall_in(rise);
    const double excess = std::min(each->excess, std::max(rise, 0.0));
    total.chance_fall += fall;
    net_excess += excess + std::min(rise + fall, 0.0);
    rise -= excess;
    for (const owner_allowance& allowed : each->allowances) {
      grant(total, *each, allowed.why,
            std::max(allowed.own_levels.or_zero(number::peak), allowed.share_of_peak), rise);
    }
  }
  withhold_chance_fall(total, net_excess);
}

// For the peak of a range or of the steps, where the shares are not known. Sizes in another order
// may raise such a peak though no owner's own peak has risen. That excuse is not granted once some
// owner has exceeded its allowances.
void allow_by_own_peaks(row& total, owner_list owners, const table& compared) {
  const bool is_in_steps = total.which == number::step_peak;
  const bool knows_shares = is_in_steps && total.now == compared.now[total.measure][number::peak];
  double net_excess = 0;
  for (const owner* each : owners) {
    if (is_in_steps && !may_live_in_steps(*each)) continue;
    net_excess +=
        std::min(each->excess, knows_shares ? each->now.at_peak : each->level_now(number::peak));
  }
  const bool has_outgrown = net_excess > timing_of_peak(total.stored) && is_exact(total.measure);
  for (const owner* each : owners) {
    double own_rise = each->rise_of_stacks() - each->excess;
    for (const owner_allowance& allowed : each->allowances) {
      const double own = allowed.own_levels.or_zero(number::peak);
      const double risen = std::clamp(own_rise, 0.0, own);
      own_rise -= risen;
      const bool is_for_growth = allowed.why == reason::rate;
      const double of_overlap = is_for_growth
                                    ? std::min(allowed.other_peaks, each->change_in(number::steady))
                                    : allowed.other_peaks;
      const double extra = is_in_steps ? allowed.step_peak_extra : 0;
      const double size = std::max(own, allowed.other_peaks) + extra;
      const double granted =
          std::max(risen, has_outgrown && !is_for_growth ? 0 : of_overlap) + extra;
      if (size > 0)
        total.allowances.push_back({.why = allowed.why,
                                    .owner = format_owner(each->shown()),
                                    .size = size,
                                    .granted = granted});
      if (is_for_growth)
        total.chance_fall +=
            std::clamp(-each->change_in(number::steady) - extra, 0.0, allowed.chance_fall);
    }
  }
  if (has_outgrown) withhold_chance_fall(total, net_excess);
}

// A shorter run has a shorter warm-up, so the peak of its steps includes steps that the baseline
// left out.
void allow_for_earlier_steps(row& total, const measurement& now, const measurement& stored) {
  const auto first_window_of = [](const measurement& run) { return run.steps - 3 * run.window; };
  if (!stored.timeline.contains(total.measure)) return;
  double highest = 0;
  for (const timeline_point& point : stored.timeline.at(total.measure)) {
    if (point.steps > first_window_of(now) && point.steps <= first_window_of(stored))
      highest = std::max(highest, static_cast<double>(point.high));
  }
  total.allow(reason::step_count,
              std::min(highest, stored[total.measure].or_zero(number::peak)) - total.stored,
              "the baseline's warm-up");
}

// Lowers the limit on the growth of `measured` by the leaks that were fixed, so that they cannot
// hide a new one.
void lower_by_fixed_leaks(row& total, owner_list owners, const table& compared) {
  const auto has_fixed_objects = [&](const std::string& range) {
    return std::ranges::any_of(compared.owners, [&](const owner& each) {
      return !counts_bytes(each.shown().measure) && each.shown().range == range &&
             each.change_in(number::growth) < 0;
    });
  };
  double fixed = 0;
  for (const owner* each : owners) {
    const double change = each->change_in(number::growth);
    const bool is_the_drivers = each->shown().role == block_role::driver;
    if (!is_the_drivers || (change < 0 && has_fixed_objects(each->shown().range))) fixed -= change;
  }
  total.stored = std::max(std::min(total.stored, 0.0), total.stored - std::max(fixed, 0.0));
}

}  // namespace

void allow_for_owners(row& total, const table& compared) {
  const std::vector<const owner*> owners =
      owners_that_explain(compared.owners, total.measure, total.range);
  const bool has_owner_allowances =
      std::ranges::any_of(owners, [](const owner* each) { return !each->allowances.empty(); });
  // In any other gauge the shares are from the time of the peak with the pools' memory, which need
  // not be the peak that is gated.
  const bool knows_shares =
      total.which == number::peak && total.range.empty() && is_exact(total.measure) &&
      (total.measure == gauge::pooled || !compared.now[total.measure].peak_with_pools);
  // The part of the spread that an owner explains is that owner's alone, so the total loses it.
  const auto spread = std::ranges::find(total.allowances, reason::spread, &allowance::why);
  const number level = total.which == number::step_peak ? number::peak : total.which;
  for (const owner* each : owners) {
    const auto allowed = std::ranges::find(each->allowances, reason::spread, &owner_allowance::why);
    if (allowed != each->allowances.end() && spread != total.allowances.end() &&
        is_exact(total.measure))
      spread->granted = spread->size =
          std::max(0.0, spread->size - allowed->own_levels.or_zero(level));
  }
  if (total.which == number::growth) {
    if (!is_exact(total.measure) && total.stored > 0 && total.now > 0)
      lower_by_fixed_leaks(total, owners, compared);
  } else if (total.which == number::steady || total.which == number::left) {
    if (total.has_baseline && (has_owner_allowances || compared.has_other_windows()))
      allow_by_levels(total, owners, compared);
  } else {
    if (has_owner_allowances)
      knows_shares ? allow_by_shares(total, owners) : allow_by_own_peaks(total, owners, compared);
    if (total.which == number::step_peak && compared.has_other_windows())
      allow_for_earlier_steps(total, compared.now, *compared.stored);
  }
  allow_for_debt(total, compared);
}

void allow_for_debt(row& total, const table& compared) {
  if (is_exact(total.measure) || compared.against == nullptr || !total.fails()) return;
  if ((*compared.stored)[gauge::measured].known() && !compared.against->profile_is_stale) return;
  const std::vector<debt_entry>& debts = compared.against->whole.debt;
  const blame_finder blame(compared.owners);
  const blamed_range likeliest =
      total.what == row::kind::drift
          ? blame.of_drift(total.measure, total.which, total.now, total.now - total.stored)
          : blame.likeliest(total.measure, total.which, total.range);
  const debt_entry* debt = debt_behind(likeliest, debts);
  if (debt == nullptr) return;
  double of_debt = total.now - total.stored;
  for (const blamed_range& each : blame.risen(total.measure, total.which, total.range)) {
    if (total.which == number::growth && debt_behind(each, debts) == nullptr)
      of_debt -= each.value - each.stored;
  }
  total.allow(reason::rate, of_debt, "the debt in " + format_range(debt->range));
}

}  // namespace vramledger
