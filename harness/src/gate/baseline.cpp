#include "gate/baseline.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vramledger {
namespace {

figure gap_of(const baseline& stored, const figures& taken) {
  const figure& level = taken[number_at(stored.counted_at)];
  return level && stored.counted ? figure(*level - *stored.counted) : std::nullopt;
}

reference reference_of(const baseline& whole) {
  return {whole, gap_of(whole, whole.figures.taken_exact),
          gap_of(whole, whole.figures.taken_measured)};
}

// The exact figures may have been approved without this GPU. Its limits then move with them.
void add_profile(reference& joined, const baseline& profile) {
  measurement& limits = joined.limits.figures;
  limits = with_measured_of(std::move(limits), profile.figures);
  figures& measured = limits.gauges[gauge::measured];
  for (const number which : gauge_numbers) {
    const double moved =
        limits[gauge::allocated].or_zero(which) - profile.figures[gauge::allocated].or_zero(which);
    if (moved == 0) continue;
    joined.profile_is_stale = true;
    measured[which] = std::max(0.0, measured.or_zero(which) + moved);
  }
  const figure exact_gap_then = gap_of(profile, profile.figures.taken_exact);
  const figure measured_gap_then = gap_of(profile, profile.figures.taken_measured);
  if (joined.exact_gap && exact_gap_then && measured_gap_then) {
    joined.measured_gap = *measured_gap_then + *joined.exact_gap - *exact_gap_then;
  }
  joined.limits.environment = profile.environment;
  joined.limits.debt.insert(joined.limits.debt.end(), profile.debt.begin(), profile.debt.end());
}

}  // namespace

software software_of(std::string driver, int toolkit, bool loads_eagerly) {
  return {std::move(driver), fmt::format("{}.{}", toolkit / 1000, toolkit % 1000 / 10),
          loads_eagerly ? "eager" : "lazy"};
}

std::optional<reference> reference_from(const stored_baselines& stored, bool is_program) {
  const std::optional<baseline>& exact = is_program ? stored.profile : stored.portable;
  if (!exact) return std::nullopt;
  reference joined = reference_of(*exact);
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
