#include "gate/blame/blame_finder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "common/support/text.hpp"

namespace vramledger {
namespace {

double rise_of_share(const owner& each, number which) {
  return each.now.share_of(which) - each.before.share_of(which);
}

double rise_past_leeway(const owner& each, number which) {
  double rise = each.own_change_in(which);
  if (rise <= 0) return rise + each.chance_fall_in(rise);
  if (which == number::peak && !each.leeways.empty()) return std::min(rise, each.excess);
  for (const leeway& room : each.leeways) rise -= room.own.or_zero(which);
  return std::max(rise, 0.0);
}

// What the driver holds for itself has no line, but the objects that it holds it for have.
void add_objects_that_rose(culprit& found, const std::vector<owner>& owners) {
  std::vector<suspect> objects;
  for (const owner& each : owners) {
    const block_group& group = each.shown();
    if (counts_bytes(group.measure) || group.measure == gauge::events || !group.site.has_line() ||
        each.change_in(number::peak) < several_blocks || objects.size() == 2)
      continue;
    objects.push_back(
        {group.range, group.name, group.place,
         fmt::format("{:.0f} {} at most (baseline {:.0f})", each.level_now(number::peak),
                     name_of(group.measure), each.level_before(number::peak)),
         group.site});
  }
  found.suspects.insert(found.suspects.begin() + 1, objects.begin(), objects.end());
}

using owners_rise = std::pair<double, const owner*>;

}  // namespace

// Leaked bytes bring rounding and idle pages with them, but never kernel stacks. Leaked objects
// bring only what the driver holds for them, and mappings the memory that they show.
const debt_entry* debt_behind(const culprit& effect, std::span<const debt_entry> debts) {
  const auto found = std::ranges::find_if(debts, [&](const debt_entry& debt) {
    if (!is_exact(debt.measure)) return false;
    if (effect.cause.measure != gauge::measured) return debt.cause == effect.cause;
    if (debt.range != effect.range) return false;
    if (effect.cause.overhead == block_role::imported) return debt.measure == gauge::ipc_mappings;
    return counts_bytes(debt.measure) != (effect.cause.overhead == block_role::driver);
  });
  return found != debts.end() ? &*found : nullptr;
}

culprit_finder::culprit_finder(const std::vector<owner>& owners)
    : owners_(owners),
      has_baseline_(
          std::ranges::any_of(owners_, [](const owner& each) { return !each.stored.empty(); })) {}

std::vector<culprit> culprit_finder::compare(std::span<const owner* const> owners, number which,
                                             reader rise_of, double noise) const {
  struct tally {
    culprit found;
    std::vector<owners_rise> rises;
  };
  std::map<std::string_view, tally> by_range;
  for (const owner* each : owners) {
    const double rise = rise_of(*each, which);
    tally& range = by_range[each->shown().range];
    if (rise > noise) range.rises.emplace_back(rise, each);
    const bool is_lost = which == number::growth || which == number::left;
    if (is_lost && rise < 0) continue;  // a mended one pays for no new one
    range.found.value += each->level_now(which);
    range.found.before += each->level_now(which) - rise;
  }
  std::vector<culprit> culprits;
  for (auto& [path, range] : by_range) {
    if (range.rises.empty() || range.found.value <= range.found.before) continue;
    range.found.range = path;
    std::ranges::stable_sort(range.rises, std::greater{}, &owners_rise::first);
    const block_group& first = line_behind(*range.rises.front().second, which);
    range.found.cause = cause_of(first);
    range.found.block_bytes = static_cast<double>(first.block_bytes);
    for (const auto& [rise, each] : first_of(range.rises, most_suspects))
      range.found.suspects.push_back(suspect_for(*each, which));
    culprits.push_back(std::move(range.found));
  }
  std::ranges::stable_sort(culprits, std::greater{},
                           [](const culprit& each) { return each.value - each.before; });
  if (!culprits.empty() && culprits[0].cause.overhead == block_role::driver)
    add_objects_that_rose(culprits[0], owners_);
  return culprits;
}

std::vector<culprit> culprit_finder::risen(gauge measure, number which, const std::string& within,
                                           double noise) const {
  const std::vector<const owner*> owners = owners_that_explain(owners_, measure, within);
  // Rounding comes and goes with the blocks, so only its share of the gauge's peak tells anything.
  std::vector<culprit> culprits;
  if (is_exact(measure) || which != number::peak)
    culprits = compare(owners, which, rise_past_leeway, noise);
  // A peak also rises when blocks of unchanged size come to overlap.
  return culprits.empty() && which == number::peak ? compare(owners, which, rise_of_share, noise)
                                                   : culprits;
}

culprit culprit_finder::largest(gauge measure, number which, const std::string& within) const {
  const auto all_of_it = [](const owner& each, number level) { return each.level_now(level); };
  std::vector<culprit> culprits =
      compare(owners_that_explain(owners_, measure, within), which, all_of_it, 0);
  if (culprits.empty()) return {.range = within, .cause = cause_in_range(measure, within)};
  // Beside a baseline, size is no evidence against a line. Growth always is.
  if (has_baseline_ && which != number::growth)
    std::erase_if(culprits.front().suspects,
                  [](const suspect& each) { return !each.site.stack.empty(); });
  return culprits.front();
}

culprit culprit_finder::likeliest(gauge measure, number which, const std::string& within,
                                  double noise) const {
  std::vector<culprit> culprits = risen(measure, which, within, noise);
  if (culprits.empty() && noise > 0) culprits = risen(measure, which, within);
  // The lowest level of a total may rise though that of no owner does.
  if (culprits.empty() && which == number::steady) culprits = risen(measure, number::peak, within);
  // A total may grow though no owner grows faster than it did.
  const auto late_rise = [](const owner& each, number) {
    return each.now.bytes.late_rise - each.before.bytes.late_rise;
  };
  if (culprits.empty() && which == number::growth)
    culprits = compare(owners_that_explain(owners_, measure, within), which, late_rise, 0);
  return culprits.empty() ? largest(measure, which, within) : culprits.front();
}

culprit culprit_finder::likeliest_in_steps(gauge measure, double noise) const {
  std::vector<owner> in_steps;
  std::ranges::copy_if(owners_, std::back_inserter(in_steps), may_live_in_steps);
  const std::vector<culprit> culprits =
      culprit_finder(in_steps).risen(measure, number::peak, "", noise);
  if (!culprits.empty()) return culprits.front();
  // What stays is part of every peak, and may be all that has risen.
  return risen(measure, number::peak).empty()
             ? likeliest(measure, number::steady, "", steady_timing)
             : likeliest(measure, number::peak, "", noise);
}

}  // namespace vramledger
