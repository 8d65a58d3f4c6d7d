#include <span>

#include "gate/blame/blame_finder.hpp"
#include "gate/checks/row_writers.hpp"

namespace vramledger {
namespace {

using owner_list = std::span<const owner* const>;

// Takes as much of a rise as the allowance covers.
void grant(row& total, const owner& each, reason why, double size, double& rise) {
  if (size <= 0) return;
  total.allowances.push_back({why, format_owner(each.shown()), size, std::clamp(rise, 0.0, size)});
  rise -= total.allowances.back().granted;
}

// `added` is what owners have gained beyond their leeway, less what others have saved.
void withhold_chance_fall(row& total, double added) {
  double rise = total.now - total.stored;
  for (const allowance& each : total.allowances) rise -= each.owner.empty() ? 0 : each.granted;
  const double withheld = std::clamp(added - rise, 0.0, total.chance_fall);
  total.chance_fall -= withheld;
  total.stored -= withheld;
}

// For `steady` and `left`, where each owner has a level of its own.
void allow_by_levels(row& total, owner_list owners, const table& beside) {
  double added = 0;
  double sum_of_rises = 0;
  double unused = 0;
  double at_other_lows = total.stored;  // of owners that hold nothing at some other moment
  double swing = 0;
  for (const owner* each : owners) {
    at_other_lows -= each->level_before(total.which);
    double rise = each->change_in(total.which);
    const double fall = each->chance_fall_in(rise);
    sum_of_rises += rise;
    total.chance_fall += fall;
    for (const leeway& room : each->leeways) {
      const double size = room.own.or_zero(total.which);
      grant(total, *each, room.why, size, rise);
      swing += room.fall;
      if (size > 0 && room.why != reason::rounding)
        unused += size - total.allowances.back().granted;
    }
    added += rise + fall;
  }
  // Owners are not all at their lowest at one moment, so a total can move though none does.
  const double peak = beside.stored(total.measure, number::peak).value_or(0);
  const double most_apart =
      beside.has_other_windows() ? peak - total.stored : std::min(at_other_lows, swing);
  if (total.which == number::steady) unused += std::max(most_apart, 0.0);
  const double apart = std::min(total.now - total.stored - sum_of_rises, unused);
  total.allow(beside.has_other_windows() ? reason::step_count : reason::input, apart,
              "lows at other moments");
  total.chance_fall += std::clamp(-apart, 0.0, unused);
  if (is_exact(total.measure)) withhold_chance_fall(total, added);
}

// For the run's peak, where each owner's share is known.
void allow_by_shares(row& total, owner_list owners) {
  double added = 0;
  for (const owner* each : owners) {
    double rise = each->now.at_peak - each->before.at_peak;
    // An owner that varies and has not shrunk is only met at another moment.
    const double own = each->own_change_in(number::peak);
    const bool varies = std::ranges::any_of(
        each->leeways, [](const leeway& room) { return room.why != reason::rounding; });
    const double fall = varies && own + each->chance_fall_in(own) >= 0 ? std::max(-rise, 0.0)
                                                                       : each->chance_fall_in(rise);
    const double excess = std::min(each->excess, std::max(rise, 0.0));
    total.chance_fall += fall;
    added += excess + std::min(rise + fall, 0.0);
    rise -= excess;
    for (const leeway& room : each->leeways) {
      grant(total, *each, room.why, std::max(room.own.or_zero(number::peak), room.overlap), rise);
    }
  }
  withhold_chance_fall(total, added);
}

// For any other peak. Sizes in another order may raise it though no owner's own peak has risen, but
// that explains nothing beside an owner that has outgrown its leeway.
void allow_by_own_peaks(row& total, owner_list owners, const table& beside) {
  const bool is_in_steps = total.which == number::step_peak;
  const bool knows_shares = is_in_steps && total.now == beside.now[total.measure][number::peak];
  double added = 0;
  for (const owner* each : owners) {
    if (is_in_steps && !may_live_in_steps(*each)) continue;
    added +=
        std::min(each->excess, knows_shares ? each->now.at_peak : each->level_now(number::peak));
  }
  const bool has_outgrown = added > timing_of_peak(total.stored) && is_exact(total.measure);
  for (const owner* each : owners) {
    double own_rise = each->rise_of_stacks() - each->excess;
    for (const leeway& room : each->leeways) {
      const double own = room.own.or_zero(number::peak);
      const double risen = std::clamp(own_rise, 0.0, own);
      own_rise -= risen;
      const bool is_grown = room.why == reason::rate;
      const double shift =
          is_grown ? std::min(room.shift, each->change_in(number::steady)) : room.shift;
      const double early = is_in_steps ? room.early : 0;
      const double size = std::max(own, room.shift) + early;
      const double granted = std::max(risen, has_outgrown && !is_grown ? 0 : shift) + early;
      if (size > 0)
        total.allowances.push_back({room.why, format_owner(each->shown()), size, granted});
      if (is_grown)
        total.chance_fall += std::clamp(-each->change_in(number::steady) - early, 0.0, room.fall);
    }
  }
  if (has_outgrown) withhold_chance_fall(total, added);
}

// A shorter run has a shorter warm-up, so the peak of its steps takes in earlier ones.
void allow_for_earlier_steps(row& total, const measurement& now, const measurement& then) {
  const auto first_window_of = [](const measurement& run) { return run.steps - 3 * run.window; };
  if (!then.timeline.contains(total.measure)) return;
  double highest = 0;
  for (const timeline_point& point : then.timeline.at(total.measure)) {
    if (point.steps > first_window_of(now) && point.steps <= first_window_of(then))
      highest = std::max(highest, static_cast<double>(point.high));
  }
  total.allow(reason::step_count,
              std::min(highest, then[total.measure].or_zero(number::peak)) - total.stored,
              "the baseline's warm-up");
}

// What `measured` no longer loses by a mended leak pays for no new one.
void lower_by_mended_leaks(row& total, owner_list owners, const table& beside) {
  const auto has_mended_objects = [&](const std::string& range) {
    return std::ranges::any_of(beside.owners, [&](const owner& each) {
      return !counts_bytes(each.shown().measure) && each.shown().range == range &&
             each.change_in(number::growth) < 0;
    });
  };
  double mended = 0;
  for (const owner* each : owners) {
    const double change = each->change_in(number::growth);
    const bool is_the_drivers = each->shown().role == block_role::driver;
    if (!is_the_drivers || (change < 0 && has_mended_objects(each->shown().range)))
      mended -= change;
  }
  total.stored = std::max(std::min(total.stored, 0.0), total.stored - std::max(mended, 0.0));
}

}  // namespace

void allow_for_owners(row& total, const table& beside) {
  const std::vector<const owner*> owners =
      owners_that_explain(beside.owners, total.measure, total.range);
  const bool has_leeway =
      std::ranges::any_of(owners, [](const owner* each) { return !each->leeways.empty(); });
  // The shares of any other gauge are of a moment that its pools may have chosen.
  const bool knows_shares =
      total.which == number::peak && total.range.empty() && is_exact(total.measure) &&
      (total.measure == gauge::pooled || !beside.now[total.measure].peak_with_pools);
  // Of the spread between runs, what owners explain is theirs alone.
  const auto spread = std::ranges::find(total.allowances, reason::spread, &allowance::why);
  const number level = total.which == number::step_peak ? number::peak : total.which;
  for (const owner* each : owners) {
    const auto room = std::ranges::find(each->leeways, reason::spread, &leeway::why);
    if (room != each->leeways.end() && spread != total.allowances.end() && is_exact(total.measure))
      spread->granted = spread->size = std::max(0.0, spread->size - room->own.or_zero(level));
  }
  if (total.which == number::growth) {
    if (!is_exact(total.measure) && total.stored > 0 && total.now > 0)
      lower_by_mended_leaks(total, owners, beside);
  } else if (total.which == number::steady || total.which == number::left) {
    if (total.has_baseline && (has_leeway || beside.has_other_windows()))
      allow_by_levels(total, owners, beside);
  } else {
    if (has_leeway)
      knows_shares ? allow_by_shares(total, owners) : allow_by_own_peaks(total, owners, beside);
    if (total.which == number::step_peak && beside.has_other_windows())
      allow_for_earlier_steps(total, beside.now, *beside.then);
  }
  allow_for_debt(total, beside);
}

void allow_for_debt(row& total, const table& beside) {
  if (is_exact(total.measure) || beside.against == nullptr || !total.fails()) return;
  if ((*beside.then)[gauge::measured].known() && !beside.against->profile_is_stale) return;
  const std::vector<debt_entry>& debts = beside.against->joined.debt;
  const culprit_finder culprits(beside.owners);
  const culprit likeliest =
      total.what == row::kind::drift
          ? culprits.of_drift(total.measure, total.which, total.now, total.now - total.stored)
          : culprits.likeliest(total.measure, total.which, total.range);
  const debt_entry* debt = debt_behind(likeliest, debts);
  if (debt == nullptr) return;
  double of_debt = total.now - total.stored;
  for (const culprit& each : culprits.risen(total.measure, total.which, total.range)) {
    if (total.which == number::growth && debt_behind(each, debts) == nullptr)
      of_debt -= each.value - each.before;
  }
  total.allow(reason::rate, of_debt, "the debt in " + format_range(debt->range));
}

}  // namespace vramledger
