#include "gate/checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gate/comparison.hpp"
#include "gate/knock_on.hpp"
#include "gate/policy.hpp"
#include "gate/set_aside.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

void check_steady(comparison& with, gauge measure, const figures& values) {
  const figure& level = values[number::steady];
  const figure limit = with.stored(measure, number::steady);
  if (!level || !limit || !with.is_past_limit(measure, number::steady, *level, *limit)) return;
  for (const culprit& each : with.culprits_of(measure, number::steady, *level, *limit)) {
    with.findings.push_back(
        finding_for(check::steady, measure, each, each.value, each.before,
                    fmt::format("{} stays at {} between steps {}", name_of(measure),
                                format_level(measure, each.value),
                                rise_text(measure, each.value, each.before))));
  }
}

// The ranges with an owner that leaves more than it did, whatever the total does.
std::vector<culprit> owners_that_leave_more(const comparison& with, gauge measure) {
  if (!is_exact(measure) || !with.stored(measure, number::left)) return {};
  std::vector<culprit> found = with.culprits.risen(
      measure, number::left, "", allowance_for(with.run, measure, number::steady));
  std::erase_if(found, [&](const culprit& each) {
    return !with.is_owner_past_limit(measure, number::left, each);
  });
  return found;
}

void check_left(comparison& with, gauge measure, const figures& values) {
  figure limit = with.stored(measure, number::left);
  if (!limit && must_leave_nothing(with.run, measure)) limit = 0;
  if (!limit) return;
  *limit -= tolerated_in(with.against, check::left, measure);
  const double left = values.or_zero(number::left);
  const bool is_total_past =
      with.is_past_limit(measure, number::left, left - with.innocently_left[measure], *limit);
  for (const culprit& each : is_total_past ? with.culprits_of(measure, number::left, left, *limit)
                                           : owners_that_leave_more(with, measure)) {
    with.findings.push_back(finding_for(
        check::left, measure, each, each.value, each.before,
        fmt::format("{} ends at {} {}", name_of(measure), format_level(measure, each.value),
                    with.limit_text(measure, number::left, each.before))));
  }
}

void check_drift(comparison& with, gauge measure) {
  const figure& counted = with.run.asked.counted;
  const number which = number_at(with.run.asked.counted_at);
  const figure& taken = (is_exact(measure) ? with.now.taken_exact : with.now.taken_measured)[which];
  if (!counted || !taken) return;
  const double gap = *taken - *counted;
  const figure stored_gap = with.against != nullptr ? with.against->gap(measure) : std::nullopt;

  double limit =
      std::max(0.0, stored_gap.value_or(0) - tolerated_in(with.against, check::drift, measure));
  if (!stored_gap && !is_exact(measure)) {
    limit = loosest_estimate(*counted) - *counted;
    if (gap <= limit) return;
  } else if ((!stored_gap && with.run.is_of_real_code()) ||
             !with.is_past_limit(measure, which,
                                 gap - spread_of(with.against, gauge::managed, which), limit)) {
    return;
  }
  const bool has_managed = with.now[gauge::managed].or_zero(number::peak) > 0;
  with.findings.push_back(finding_for(
      check::drift, measure, with.culprits.of_drift(measure, which, gap, gap - limit), gap, limit,
      fmt::format("{}{} is {} above the counted {} at {} ({} {})", name_of(measure),
                  has_managed ? " + managed" : "", format_bytes(gap), format_bytes(*counted),
                  name_of(with.run.asked.counted_at), stored_gap ? "baseline" : "limit",
                  format_bytes(limit))));
}

}  // namespace

std::vector<finding> check_figures(const measured_run& whole_run, const reference* stored) {
  const gated_figures gated(whole_run, stored);
  const measured_run& run = gated.run();
  const reference* against = gated.against();
  comparison with(run, against);
  for (const auto& [measure, values] : run.figures.gauges) {
    if (!run.asked.gates(measure)) continue;
    check_growth(with, measure, values);
    if (measure == gauge::allocated || measure == gauge::measured) check_drift(with, measure);
    if (is_gated(run, measure, number::steady)) check_steady(with, measure, values);
    if (is_gated(run, measure, number::left)) check_left(with, measure, values);
    if (is_gated(run, measure, number::peak)) check_peaks(with, measure, values);
    if (is_gated(run, measure, number::step_peak)) check_step_peak(with, measure, values);
  }
  std::ranges::stable_sort(with.findings, {}, [](const finding& each) {
    return std::pair(each.measure == gauge::measured, each.raised);
  });
  trace_knock_on_effects(with.findings, against);
  if (against != nullptr) excuse_knock_on_effects_of_debt(with.findings, *against, with.now);
  // It follows from nothing else, so it comes after those two.
  if (is_whole_program(run)) check_context(with);
  return std::move(with.findings);
}

std::vector<finding> check_budget(const measured_run& run, const std::vector<finding>& findings) {
  if (!run.asked.budget) return {};
  const measurement& now = run.figures;
  const double peak = card_bytes_needed(now);
  if (peak <= *run.asked.budget) return {};

  const gauge measure =
      peak > now.taken_exact.or_zero(number::peak) ? gauge::measured : gauge::allocated;
  const bool mostly_managed =
      now[gauge::managed].or_zero(number::peak) > now[measure].or_zero(number::peak);
  finding broken = finding_for(
      check::budget, measure,
      culprit_finder(now).likeliest(mostly_managed ? gauge::managed : measure, number::peak), peak,
      *run.asked.budget,
      fmt::format("the peak of {}{}{} is {} over the budget of {}",
                  is_approximate(run) ? "about " : "", format_bytes(peak),
                  measure == gauge::measured ? ", context included," : "",
                  format_bytes(peak - *run.asked.budget), format_bytes(*run.asked.budget)));
  const auto risen = std::ranges::find_if(findings, [](const finding& each) {
    return each.raised == check::peak &&
           (each.measure == gauge::allocated || each.measure == gauge::managed ||
            each.measure == gauge::measured);
  });
  if (risen != findings.end()) {
    broken.range = risen->range;
    broken.cause = risen->cause;
    broken.suspects = risen->suspects;
  }
  return {broken};
}

}  // namespace vramledger
