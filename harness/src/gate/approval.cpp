#include "gate/approval.hpp"

#include <algorithm>
#include <set>

#include "gate/checks.hpp"
#include "gate/judge.hpp"
#include "gate/workload.hpp"

namespace vramledger {
namespace {

std::vector<std::string> refusals_of(const measured_run& run,
                                     const std::optional<reference>& against, bool only_measured) {
  std::vector<std::string> refusals = run.faults;
  for (std::string& gap : gaps_in(run)) refusals.push_back(std::move(gap));
  const auto refuse_for_good = [&](const std::string& message) {
    refusals.push_back(message +
                       ". Budgets and assertions are never debt: mend the code or the case");
  };
  for (const broken_assertion& broken : run.broken_assertions) refuse_for_good(broken.message);
  if (run.stale) refusals.push_back(run.stale->message + ". Record it again first");
  if (!run.cut_short) {
    for (const finding& overrun : check_budget(run, {})) refuse_for_good(overrun.message);
  }
  if (!only_measured || !refusals.empty()) return refusals;
  if (!run.figures[gauge::measured].known()) {
    refusals.emplace_back("--only measured needs measured, which this run could not read");
  } else if (!against || !workload_changes(against->joined, run).empty()) {
    refusals.emplace_back(
        "--only measured needs a baseline of the same workload. Run a whole update");
  }
  return refusals;
}

baseline portable_part(baseline whole) {
  whole.figures = with_measured_of(std::move(whole.figures), {});
  whole.environment.reset();
  std::erase_if(whole.debt, [](const debt_entry& debt) { return !is_exact(debt.measure); });
  return whole;
}

baseline profile_part(baseline whole) {
  measurement kept{
      .steps = whole.figures.steps, .warmup = whole.figures.warmup, .window = whole.figures.window};
  kept.gauges[gauge::allocated] = whole.figures[gauge::allocated];
  kept.taken_exact = whole.figures.taken_exact;
  whole.figures = with_measured_of(std::move(kept), whole.figures);
  whole.sizes.reset();
  std::set<cause_id> portable_causes;
  for (const debt_entry& debt : whole.debt) {
    if (is_exact(debt.measure)) portable_causes.insert(debt.cause);
  }
  std::erase_if(whole.debt,
                [&](const debt_entry& debt) { return portable_causes.contains(debt.cause); });
  return whole;
}

baseline with_new_measured(baseline old, const baseline& fresh) {
  old.figures = with_measured_of(std::move(old.figures), fresh.figures);
  old.spread.erase(gauge::measured);
  if (fresh.spread.contains(gauge::measured))
    old.spread[gauge::measured] = fresh.spread.at(gauge::measured);
  old.environment = fresh.environment;
  std::erase_if(old.debt, [](const debt_entry& debt) { return !is_exact(debt.measure); });
  old.debt.insert(old.debt.end(), fresh.debt.begin(), fresh.debt.end());
  return old;
}

}  // namespace

baseline baseline_of(const measured_run& run) {
  baseline whole{run.name,
                 run.asked.counted,
                 run.asked.counted_at,
                 run.figures,
                 run.spread,
                 run.processes,
                 run.device.environment,
                 {},
                 run.is_program && run.file.empty(),
                 run.given,
                 run.sizes};
  if (whole.sizes) whole.sizes->curves.clear();
  whole.figures.blocks = merged_by_name(std::move(whole.figures.blocks));
  std::erase_if(whole.figures.blocks, [](const block_group& group) { return group.suppressed; });
  std::erase_if(whole.figures.ranges,
                [](const range_figures& range) { return range.is_of_a_library; });
  return whole;
}

approval approve(const measured_run& run, const stored_baselines& stored,
                 const approval_options& options) {
  const std::optional<reference> against = reference_from(stored, run.is_program);
  approval outcome;
  outcome.refusals = refusals_of(run, against, options.only_measured);
  if (outcome.refused()) return outcome;

  baseline whole = baseline_of(run);
  settlement settled = settle_debt(run, against ? &*against : nullptr, options);
  whole.debt = std::move(settled.debt);
  outcome.unaccepted = std::move(settled.unaccepted);
  std::set<std::string> flags;  // one flag covers every gauge of its range
  for (const auto& group : grouped_by_cause(outcome.unaccepted)) {
    const std::string flag = "--accept-debt=" + selector_of(*group.front());
    if (flags.insert(flag).second) outcome.flags_needed.push_back(flag);
  }
  if (outcome.refused()) return outcome;

  if (run.is_program) {
    outcome.profile = options.only_measured ? with_new_measured(*stored.profile, whole) : whole;
    return outcome;
  }
  if (!options.only_measured) outcome.portable = portable_part(whole);
  if (whole.figures[gauge::measured].known()) outcome.profile = profile_part(std::move(whole));
  return outcome;
}

std::optional<std::vector<std::string>> flags_to_approve(const measured_run& run,
                                                         const stored_baselines& stored) {
  approval attempt = approve(run, stored, {});
  if (!attempt.refusals.empty()) return std::nullopt;
  return std::move(attempt.flags_needed);
}

}  // namespace vramledger
