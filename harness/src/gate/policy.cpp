#include "gate/policy.hpp"

#include <algorithm>
#include <limits>

#include "gate/history_allowance.hpp"

namespace vramledger {
namespace {

// `peak` is what a percentage is of.
double tolerance_at(const measured_run& run, gauge measure, double peak) {
  const auto given = run.asked.tolerances.find(measure);
  if (given == run.asked.tolerances.end())
    return is_exact(measure) ? 0 : std::max(least_measured_tolerance, peak / 100);
  switch (given->second.kind) {
    case tolerance::unit::absolute: return given->second.amount;
    case tolerance::unit::percent: return peak * given->second.amount / 100;
    case tolerance::unit::off: break;
  }
  return std::numeric_limits<double>::infinity();
}

}  // namespace

bool has_default_policy(const measured_run& run, gauge measure) {
  return is_whole_program(run) && !run.asked.tolerances.contains(measure);
}

bool is_gated(const measured_run& run, gauge measure, number which) {
  if (!run.asked.gates(measure) || which == number::setup) return false;
  if (which == number::steady) return counts_bytes(measure);
  if (which == number::step_peak) return counts_bytes(measure) && is_whole_program(run);
  if (which == number::growth || !has_default_policy(run, measure)) return true;
  // What objects cost shows in `measured`, but for a context's.
  if (which == number::peak) return counts_bytes(measure) || measure == gauge::contexts;
  // What Python frees on its way out differs from run to run, and shows no leak.
  return counts_bytes(measure) && !run.runs_python;
}

double allowance_for(const measured_run& run, gauge measure, number which) {
  if (!has_default_policy(run, measure) || !counts_bytes(measure)) return 0;
  if (which == number::peak || which == number::step_peak) return peak_allowance;
  return which == number::steady || which == number::setup ? steady_allowance : 0;
}

double tolerance_of(const measured_run& run, const reference* against, gauge measure,
                    number which) {
  figure peak = against != nullptr ? against->joined.figures[measure][number::peak] : std::nullopt;
  if (!peak) peak = run.figures[measure].or_zero(number::peak);
  const double for_history =
      against != nullptr ? allowance_for_history(run, against->joined.figures, measure, which) : 0;
  return std::max(tolerance_at(run, measure, *peak), allowance_for(run, measure, which)) +
         for_history;
}

double tolerance_of_context(const measured_run& run, double context) {
  return tolerance_at(run, gauge::measured, context);
}

double spread_of(const reference* against, gauge measure, number which) {
  return against != nullptr ? figures_of(against->joined.spread, measure).or_zero(which) : 0;
}

double span_of(const measured_run& run, number which, double difference) {
  return which == number::growth ? difference * 2 * static_cast<double>(run.figures.window)
                                 : difference;
}

bool is_past_tolerance(const measured_run& run, const reference* against, gauge measure,
                       number which, double excess) {
  // The last term absorbs the rounding of a growth, and is far below one byte.
  return span_of(run, which, excess) > tolerance_of(run, against, measure, which) + 1e-3;
}

}  // namespace vramledger
