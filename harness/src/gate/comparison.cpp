#include "gate/comparison.hpp"

#include <fmt/core.h>

#include "gate/leftovers.hpp"
#include "gate/policy.hpp"

namespace vramledger {
namespace {

std::vector<owner> owners_of(const measured_run& run, const reference* against,
                             std::map<gauge, double>& innocently_left) {
  std::vector<owner> owners =
      pair_owners(run.figures, against != nullptr ? &against->joined : nullptr);
  innocently_left = excuse_leftovers(owners, run);
  if (run.is_of_real_code()) follow_moved_leftovers(owners);
  return owners;
}

}  // namespace

comparison::comparison(const measured_run& judged, const reference* stored_figures)
    : run(judged),
      now(judged.figures),
      against(stored_figures),
      culprits(owners_of(run, against, innocently_left)) {}

figure comparison::stored(gauge measure, number which) const {
  return against != nullptr ? against->joined.figures[measure][which] : std::nullopt;
}

bool comparison::is_past_limit(gauge measure, number which, double value, double limit) const {
  return is_past_tolerance(run, against, measure, which,
                           value - limit - spread_of(against, measure, which));
}

bool comparison::is_owner_past_limit(gauge measure, number which, const culprit& owners) const {
  double spread = spread_of(against, measure, which);
  // No figure varies by more than its highest value. Older baselines hold the first run's owners.
  if (against != nullptr && against->joined.range_spread) spread = std::min(spread, owners.before);
  return is_past_tolerance(run, against, measure, which, owners.value - owners.before - spread);
}

bool comparison::is_range_past_limit(gauge measure, const std::string& path, double peak,
                                     double before) const {
  // Older baselines hold one spread for the gauge and all its ranges.
  double spread = std::min(spread_of(against, measure, number::peak), before);
  if (const auto& by_range = against->joined.range_spread) {
    const auto found = by_range->find({path, measure});
    spread = found != by_range->end() ? found->second : 0;
  }
  return is_past_tolerance(run, against, measure, number::peak, peak - before - spread);
}

std::string comparison::limit_text(gauge measure, number which, double limit) const {
  return fmt::format("({} {})", stored(measure, which) ? "baseline" : "limit",
                     format_level(measure, limit));
}

culprit comparison::likeliest(gauge measure, number which, const std::string& within) const {
  return culprits.likeliest(measure, which, within, allowance_for(run, measure, which));
}

std::vector<culprit> comparison::culprits_of(gauge measure, number which, double value,
                                             double limit) const {
  std::vector<culprit> found;
  if (is_exact(measure))
    found = culprits.risen(measure, which, "", allowance_for(run, measure, which));
  if (found.size() >= 2) return found;
  found = {likeliest(measure, which)};
  found[0].value = value;
  found[0].before = limit;
  return found;
}

std::string rise_text(gauge measure, double value, double before) {
  return fmt::format("(baseline {}, +{})", format_level(measure, before),
                     format_level(measure, value - before));
}

finding finding_for(check raised, gauge measure, const culprit& at_fault, double value,
                    double limit, std::string message) {
  return {raised,         measure, at_fault.range,   value, limit, std::move(message),
          at_fault.cause, "",      at_fault.suspects};
}

}  // namespace vramledger
