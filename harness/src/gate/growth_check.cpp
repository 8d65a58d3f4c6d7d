// Growth from step to step: a script's, a scope's, and that of a program's totals which no line
// owns.

#include <fmt/core.h>

#include <algorithm>

#include "gate/comparison.hpp"
#include "gate/policy.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

std::string about(double count) {
  if (count >= 1e9) return fmt::format("{:.1f} billion", count / 1e9);
  if (count >= 1e7) return fmt::format("{:.0f} million", count / 1e6);
  return count >= 1e6 ? fmt::format("{:.1f} million", count / 1e6) : fmt::format("{:.0f}", count);
}

// What the card loses in a step besides the bytes that were asked for: their rounding, and what the
// driver keeps for objects. `measured` moves in whole granules, so a small difference tells
// nothing.
double loss_beyond_allocated(const comparison& with) {
  const double loss = with.now[gauge::measured].or_zero(number::growth) -
                      with.now[gauge::allocated].or_zero(number::growth);
  return span_of(with.run, number::growth, loss) > least_measured_tolerance ? loss : 0;
}

bool can_cause_loss_beyond(gauge measure) {
  return measure == gauge::allocated || !counts_bytes(measure);
}

// The range whose leak that loss goes with, if there is one. This searches all owners.
std::optional<std::string> range_of_loss_beyond(const comparison& with, gauge measure,
                                                const std::vector<culprit>& culprits) {
  if (culprits.empty() || !can_cause_loss_beyond(measure) || loss_beyond_allocated(with) <= 0)
    return std::nullopt;
  return culprits.size() == 1 ? culprits[0].range
                              : with.likeliest(gauge::measured, number::growth).range;
}

std::string outlook(const comparison& with, gauge measure, double loss_of_owner, growth_unit unit,
                    bool loses_more) {
  const bool takes_device_bytes = measure == gauge::allocated || measure == gauge::measured ||
                                  (measure == gauge::pooled && with.now.net);
  double loss = takes_device_bytes ? loss_of_owner : 0;
  if (loses_more && can_cause_loss_beyond(measure) && unit == per_step)
    loss += loss_beyond_allocated(with);
  if (loss <= 0 || !with.run.device.capacity) return "";
  const double taken = std::max(with.now[gauge::measured].or_zero(number::setup),
                                takes_device_bytes ? with.now[measure].or_zero(number::setup) : 0);
  const double room = *with.run.device.capacity - with.now.context.value_or(0) - taken;
  return fmt::format(": the card fills after about {} {}", about(std::max(0.0, room) / loss),
                     unit.plural);
}

// The ranges with an owner that grows faster than it did, whatever the total does.
std::vector<culprit> grown_owners(const comparison& with, gauge measure, const figures& values) {
  // A script's arrays may hand their blocks on, which is no leak while the total stays level.
  const bool can_leak = is_whole_program(with.run) || values[number::growth] > 0;
  if (!is_exact(measure) || !can_leak) return {};
  std::vector<culprit> grown = with.culprits.risen(measure, number::growth);
  std::erase_if(grown, [&](const culprit& each) {
    return !with.is_owner_past_limit(measure, number::growth, each);
  });
  return grown;
}

}  // namespace

finding growth_finding(const comparison& with, gauge measure, const culprit& grown,
                       growth_unit unit, bool loses_more) {
  const std::string limit = with.against != nullptr && with.against->joined.figures[measure].known()
                                ? "baseline"
                                : "limit";
  finding found = finding_for(
      check::growth, measure, grown, grown.value, grown.before,
      fmt::format("{} grows {} {} ({} {}){}", name_of(measure), format_level(measure, grown.value),
                  unit.each, limit, format_level(measure, grown.before),
                  outlook(with, measure, grown.value, unit, loses_more)));
  found.is_per_step = unit == per_step;
  return found;
}

void check_growth(comparison& with, gauge measure, const figures& values) {
  if (values.grows_by_owners) return check_trends(with, measure);
  const figure& growth = values[number::growth];
  if (!growth) return;
  const double limit = with.stored(measure, number::growth).value_or(0) -
                       tolerated_in(with.against, check::growth, measure);
  // A tolerance is for two windows of the loop that shows the growth.
  const double by_window = values.grows_in ? static_cast<double>(values.grows_in->window) /
                                                 static_cast<double>(with.now.window)
                                           : 1;
  std::vector<culprit> culprits = grown_owners(with, measure, values);
  if (with.is_past_limit(measure, number::growth, *growth * by_window, limit * by_window))
    culprits = with.culprits_of(measure, number::growth, *growth, limit);
  const std::string in_loop = values.grows_in ? "at each launch of " + values.grows_in->kernel : "";
  const growth_unit unit = values.grows_in ? growth_unit{in_loop, "launches"} : per_step;
  const std::optional<std::string> losing_more = range_of_loss_beyond(with, measure, culprits);
  for (const culprit& each : culprits)
    with.findings.push_back(growth_finding(with, measure, each, unit, each.range == losing_more));
  if (!culprits.empty() && values.uneven) {
    with.findings.back().hint =
        "the level does not rise steadily: a leak on some steps does that, and so do late "
        "workspaces, which need more steps or a longer warm-up";
  }
}

}  // namespace vramledger
