#include "gate/tolerated.hpp"

#include <algorithm>

#include "gate/policy.hpp"
#include "gate/set_aside.hpp"

namespace vramledger {
namespace {

// Whether a gap between taken and counted breaks the limit that holds without a baseline.
bool is_debt(const measured_run& run, gauge measure, double gap) {
  if (is_exact(measure)) return !run.is_of_real_code() && gap > 0;
  return gap > loosest_estimate(*run.asked.counted) - *run.asked.counted;
}

}  // namespace

tolerated_rises rises_within_tolerance(const measured_run& whole_run, const baseline& next,
                                       const reference* against) {
  const reference whole_next = reference_of(next);
  const gated_figures after(whole_run, &whole_next);
  const gated_figures before(whole_run, against);
  const measured_run& run = after.run();

  tolerated_rises rises;
  // The tolerance is the new baseline's, so that the same run passes against that.
  const auto weigh = [&](check raised, gauge measure, number which, double value,
                         const figure& stored) {
    const double limit = std::max(0.0, stored.value_or(0) - tolerated_in(against, raised, measure));
    const double past_spread = value - limit - spread_of(&whole_next, measure, which);
    if (value > limit && !is_past_tolerance(run, after.against(), measure, which, past_spread))
      rises[{raised, measure}] = value - limit;
  };
  for (const auto& [measure, values] : run.figures.gauges) {
    const figures stored =
        against != nullptr ? before.against()->joined.figures[measure] : figures{};
    weigh(check::growth, measure, number::growth, values.or_zero(number::growth),
          stored[number::growth]);
    if (must_leave_nothing(run, measure))
      weigh(check::left, measure, number::left, values.or_zero(number::left), stored[number::left]);
  }
  for (const gauge measure : {gauge::allocated, gauge::measured}) {
    const figure& gap = after.against()->gap(measure);
    if (!gap || !is_debt(run, measure, *gap)) continue;
    weigh(check::drift, measure, number_at(run.asked.counted_at), *gap,
          against != nullptr ? before.against()->gap(measure) : std::nullopt);
  }
  return rises;
}

}  // namespace vramledger
