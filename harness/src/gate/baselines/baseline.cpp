#include "gate/baselines/baseline.hpp"

#include <algorithm>

namespace vramledger {
namespace {

figure gap_of(const baseline& stored, const figures& taken) {
  const figure& level = taken[number_at(stored.counted_at)];
  return level && stored.counted ? figure(*level - *stored.counted) : std::nullopt;
}

// The exact figures may have been updated without this GPU. If `allocated` has risen by 8 MiB since
// the profile was stored, the limits of `measured` rise by 8 MiB too.
void add_profile(joined_baseline& into, const baseline& profile) {
  measurement& stored = into.whole.figures;
  stored = with_measured_of(std::move(stored), profile.figures);
  figures& measured = stored.gauges[gauge::measured];
  for (const number which : all_numbers) {
    if (which == number::steady && !(measured[which] && stored[gauge::allocated][which])) continue;
    const double moved =
        stored[gauge::allocated].or_zero(which) - profile.figures[gauge::allocated].or_zero(which);
    if (moved == 0) continue;
    into.profile_is_stale = true;
    measured[which] = std::max(0.0, measured.or_zero(which) + moved);
  }
  const figure exact_gap_of_profile = gap_of(profile, profile.figures.taken_exact);
  const figure measured_gap_of_profile = gap_of(profile, profile.figures.taken_measured);
  if (into.exact_gap && exact_gap_of_profile && measured_gap_of_profile) {
    into.measured_gap = *measured_gap_of_profile + *into.exact_gap - *exact_gap_of_profile;
  }
  into.whole.environment = profile.environment;
  for (const auto& [raised, rises] : profile.tolerated)
    into.whole.tolerated[raised].insert(rises.begin(), rises.end());
  into.whole.debt.insert(into.whole.debt.end(), profile.debt.begin(), profile.debt.end());
}

}  // namespace

joined_baseline as_joined_baseline(const baseline& whole) {
  return {.whole = whole,
          .exact_gap = gap_of(whole, whole.figures.taken_exact),
          .measured_gap = gap_of(whole, whole.figures.taken_measured)};
}

std::optional<joined_baseline> join_baselines(const stored_baselines& stored, bool is_program) {
  const std::optional<baseline>& exact = is_program ? stored.profile : stored.portable;
  if (!exact) return std::nullopt;
  joined_baseline joined = as_joined_baseline(*exact);
  if (!is_program && stored.profile) add_profile(joined, *stored.profile);
  return joined;
}

measurement with_measured_of(measurement into, const measurement& other) {
  const auto is_measured = [](const block_group& group) { return !is_exact(group.measure); };
  std::erase_if(into.blocks, is_measured);
  std::ranges::copy_if(other.blocks, std::back_inserter(into.blocks), is_measured);
  const auto replace_in = [](auto& target, const auto& source) {
    target.erase(gauge::measured);
    if (source.contains(gauge::measured)) target[gauge::measured] = source.at(gauge::measured);
  };
  replace_in(into.gauges, other.gauges);
  replace_in(into.timeline, other.timeline);
  into.taken_measured = other.taken_measured;
  into.context = other.context;
  return into;
}

}  // namespace vramledger
