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

// XLA keeps a graph for each set of addresses that it meets, up to some bound, and borrows streams.
bool is_frameworks_object(gauge measure, const call_site& site) {
  return !counts_bytes(measure) && measure != gauge::modules && site.pool == "XLA";
}

// Libraries load a module when one of its kernels is first needed, and keep events until some
// thread of theirs has seen them complete. Neither count follows the steps.
bool is_a_librarys_cache(gauge measure, const figures& values, const culprit& grown) {
  const auto is_a_frameworks = [&](const suspect& each) {
    return is_frameworks_object(measure, each.site);
  };
  if (std::ranges::all_of(grown.suspects, is_a_frameworks)) return true;
  const bool may_be_cached =
      measure == gauge::events || (measure == gauge::modules && values.uneven);
  return may_be_cached && std::ranges::all_of(grown.suspects, [](const suspect& each) {
           return !each.site.via.empty() || each.site.own.module.empty();
         });
}

// What the card loses in a step besides the bytes that were asked for: their rounding, and what the
// driver keeps for objects. `measured` moves in whole granules, so a small difference tells
// nothing.
double loss_beyond_allocated(const comparison& with) {
  const double loss = with.now[gauge::measured].or_zero(number::growth) -
                      with.now[gauge::allocated].or_zero(number::growth);
  return span_of(with.run, number::growth, loss) > least_measured_tolerance ? loss : 0;
}

// The range whose leak that loss goes with, if there is one. This searches all owners.
std::optional<std::string> range_of_loss_beyond(const comparison& with, gauge measure,
                                                const std::vector<culprit>& culprits) {
  const bool can_cause_it = measure == gauge::allocated || !counts_bytes(measure);
  if (culprits.empty() || !can_cause_it || loss_beyond_allocated(with) <= 0) return std::nullopt;
  return culprits.size() == 1 ? culprits[0].range
                              : with.likeliest(gauge::measured, number::growth).range;
}

std::string outlook(const comparison& with, gauge measure, const culprit& grown, bool loses_more) {
  const bool takes_device_bytes = measure == gauge::allocated || measure == gauge::measured ||
                                  (measure == gauge::pooled && with.now.net);
  double loss = takes_device_bytes ? grown.value : 0;
  if (loses_more) loss += loss_beyond_allocated(with);
  if (loss <= 0 || !with.run.device.capacity) return "";
  const double taken = std::max(with.now[gauge::measured].or_zero(number::setup),
                                takes_device_bytes ? with.now[measure].or_zero(number::setup) : 0);
  const double room = *with.run.device.capacity - with.now.context.value_or(0) - taken;
  return fmt::format(": the card fills after about {} steps", about(std::max(0.0, room) / loss));
}

// The ranges with an owner that grows faster than it did, whatever the total does.
std::vector<culprit> grown_owners(const comparison& with, gauge measure, const figures& values) {
  // A script's arrays may hand their blocks on, which is no leak while the total stays level.
  const bool can_leak = is_whole_program(with.run) || values[number::growth] > 0;
  if (!is_exact(measure) || !can_leak) return {};
  std::vector<culprit> grown = with.culprits.risen(measure, number::growth);
  std::erase_if(grown, [&](const culprit& each) {
    return !with.is_owner_past_limit(measure, number::growth, each) ||
           (has_default_policy(with.run, measure) && is_a_librarys_cache(measure, values, each));
  });
  return grown;
}

// Timing can tilt a program's total a little, though no line's blocks pile up.
bool may_be_timing(const comparison& with, gauge measure, double excess) {
  if (!has_default_policy(with.run, measure)) return false;
  const bool has_frameworks_objects =
      std::ranges::any_of(with.now.blocks, [&](const block_group& group) {
        return group.measure == measure && is_frameworks_object(measure, group.site);
      });
  const double past_spread = excess - spread_of(with.against, measure, number::growth);
  return measure == gauge::modules || measure == gauge::events || has_frameworks_objects ||
         span_of(with.run, number::growth, past_spread) <=
             allowance_for(with.run, measure, number::steady);
}

}  // namespace

void check_growth(comparison& with, gauge measure, const figures& values) {
  const figure& growth = values[number::growth];
  if (!growth) return;
  const double limit = with.stored(measure, number::growth).value_or(0) -
                       tolerated_in(with.against, check::growth, measure);
  std::vector<culprit> culprits = grown_owners(with, measure, values);
  if (with.is_past_limit(measure, number::growth, *growth, limit) &&
      !(culprits.empty() && may_be_timing(with, measure, *growth - limit)))
    culprits = with.culprits_of(measure, number::growth, *growth, limit);
  const std::optional<std::string> losing_more = range_of_loss_beyond(with, measure, culprits);
  for (const culprit& each : culprits) {
    with.findings.push_back(finding_for(
        check::growth, measure, each, each.value, each.before,
        fmt::format("{} grows {} a step {}{}", name_of(measure), format_level(measure, each.value),
                    with.limit_text(measure, number::growth, each.before),
                    outlook(with, measure, each, each.range == losing_more))));
  }
  if (!culprits.empty() && values.uneven) {
    with.findings.back().hint =
        "the level does not rise steadily: a leak on some steps does that, and so do late "
        "workspaces, which need more steps or a longer warm-up";
  }
}

}  // namespace vramledger
