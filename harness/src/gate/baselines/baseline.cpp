#include "gate/baselines/baseline.hpp"

#include <algorithm>

namespace vramledger {
namespace {

figure gap_of(const baseline& stored, const figures& taken) {
  const figure& level = taken[number_at(stored.counted_at)];
  return level && stored.counted ? figure(*level - *stored.counted) : std::nullopt;
}

// The exact figures may have been approved without this GPU. Its limits then move with them.
void add_profile(reference& into, const baseline& profile) {
  measurement& stored = into.joined.figures;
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
  const figure exact_gap_then = gap_of(profile, profile.figures.taken_exact);
  const figure measured_gap_then = gap_of(profile, profile.figures.taken_measured);
  if (into.exact_gap && exact_gap_then && measured_gap_then) {
    into.measured_gap = *measured_gap_then + *into.exact_gap - *exact_gap_then;
  }
  into.joined.environment = profile.environment;
  for (const auto& [raised, rises] : profile.tolerated)
    into.joined.tolerated[raised].insert(rises.begin(), rises.end());
  into.joined.debt.insert(into.joined.debt.end(), profile.debt.begin(), profile.debt.end());
}

}  // namespace

reference reference_of(const baseline& whole) {
  return {whole, gap_of(whole, whole.figures.taken_exact),
          gap_of(whole, whole.figures.taken_measured)};
}

std::optional<reference> reference_from(const stored_baselines& stored, bool is_program) {
  const std::optional<baseline>& exact = is_program ? stored.profile : stored.portable;
  if (!exact) return std::nullopt;
  reference whole = reference_of(*exact);
  if (!is_program && stored.profile) add_profile(whole, *stored.profile);
  return whole;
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
