#include "gate/approval.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "gate/checks.hpp"
#include "gate/judge.hpp"
#include "gate/policy.hpp"
#include "gate/tolerated.hpp"
#include "gate/trend_rules.hpp"
#include "gate/workload.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

// A program may move from exec's flags into a case file, and keep its baseline.
bool is_another_programs(const baseline& stored, const measured_run& run) {
  return stored.given && run.given && stored.from_exec != run.file.empty() &&
         stored.given->program != run.given->program;
}

std::vector<std::string> refusals_of(const measured_run& run,
                                     const std::optional<reference>& against, bool only_measured) {
  std::vector<std::string> refusals = run.faults;
  for (std::string& gap : gaps_in(run, run.figures)) refusals.push_back(std::move(gap));
  const auto refuse_for_good = [&](const std::string& message) {
    refusals.push_back(message +
                       ". Budgets and assertions are never debt: mend the code or the case");
  };
  for (const broken_assertion& broken : run.broken_assertions) refuse_for_good(broken.message);
  if (run.stale) refusals.push_back(run.stale->message + ". Record it again first");
  if (against && is_another_programs(against->joined, run)) {
    refusals.push_back("exec and a case file both have this name, and the baseline is that of " +
                       quote(against->joined.given->program) +
                       ". Give one of them another name, or delete the baseline");
  }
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

constexpr auto is_a_rise_of_measured = [](const tolerated_rises::value_type& rise) {
  return !is_exact(rise.first.second);
};

tolerated_rises tolerated_by(const measured_run& run, const baseline& next,
                             const std::optional<reference>& against, bool has_new_debt) {
  tolerated_rises rises = rises_within_tolerance(run, next, against ? &*against : nullptr);
  // Whoever accepts a leak accepts what the driver holds for it.
  const bool is_first_reading = !against || !against->joined.figures[gauge::measured].known();
  if (has_new_debt || (is_first_reading && !next.debt.empty()))
    std::erase_if(rises, is_a_rise_of_measured);
  return rises;
}

baseline portable_part(baseline whole) {
  std::erase_if(whole.tolerated, is_a_rise_of_measured);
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
  std::erase_if(whole.tolerated, std::not_fn(is_a_rise_of_measured));
  std::set<cause_id> portable_causes;
  for (const debt_entry& debt : whole.debt) {
    if (is_exact(debt.measure)) portable_causes.insert(debt.cause);
  }
  std::erase_if(whole.debt,
                [&](const debt_entry& debt) { return portable_causes.contains(debt.cause); });
  return whole;
}

// `measured` as it would have been if the exact figures had stayed at `kept`.
void take_back_exact_change(figures& measured, const figures& exact, const figures& kept) {
  for (const number which : all_numbers) {
    if (measured[which] && exact[which] && kept[which])
      measured[which] = std::max(0.0, *measured[which] - (*exact[which] - *kept[which]));
  }
}

template <class Figures>
void take_back_exact_changes(Figures& mixed, const Figures& fresh) {
  take_back_exact_change(mixed.gauges[gauge::measured], figures_of(fresh.gauges, gauge::allocated),
                         figures_of(mixed.gauges, gauge::allocated));
  take_back_exact_change(mixed.taken_measured, fresh.taken_exact, mixed.taken_exact);
}

baseline with_new_measured(baseline old, const baseline& fresh) {
  old.figures = with_measured_of(std::move(old.figures), fresh.figures);
  take_back_exact_changes(old.figures, fresh.figures);
  if (old.figures.net && fresh.figures.net)
    take_back_exact_changes(*old.figures.net, *fresh.figures.net);
  std::erase_if(old.tolerated, is_a_rise_of_measured);
  std::ranges::copy_if(fresh.tolerated, std::inserter(old.tolerated, old.tolerated.end()),
                       is_a_rise_of_measured);
  old.spread.erase(gauge::measured);
  if (fresh.spread.contains(gauge::measured))
    old.spread[gauge::measured] = fresh.spread.at(gauge::measured);
  old.environment = fresh.environment;
  std::erase_if(old.debt, [](const debt_entry& debt) { return !is_exact(debt.measure); });
  old.debt.insert(old.debt.end(), fresh.debt.begin(), fresh.debt.end());
  return old;
}

// A flag for each unaccepted cause that a report of `shown` names.
std::vector<std::string> flags_for(const std::vector<finding>& unaccepted,
                                   const std::vector<finding>& shown) {
  std::set<cause_id> named;
  const auto shown_groups = grouped_by_cause(shown);
  for (const auto& group : first_of(shown_groups, causes_named)) named.insert(group[0]->cause);
  std::vector<std::string> flags;
  for (const auto& group : grouped_by_cause(unaccepted)) {
    // One flag covers every gauge of its range.
    const std::string flag = "--accept-debt=" + selector_of(*group[0]);
    if (named.contains(group[0]->cause) && std::ranges::count(flags, flag) == 0)
      flags.push_back(flag);
  }
  return flags;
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
                 run.sizes,
                 run.range_spread};
  whole.from_scope = run.is_scope;
  if (whole.sizes) whole.sizes->curves.clear();
  whole.figures.blocks = merged_by_name(std::move(whole.figures.blocks));
  std::erase_if(whole.figures.blocks, [](const block_group& group) { return group.suppressed; });
  std::erase_if(whole.figures.ranges,
                [](const range_figures& range) { return range.is_of_a_library; });
  return whole;
}

approval approve(const measured_run& measured, const stored_baselines& stored,
                 const approval_options& options) {
  const std::optional<reference> against = reference_from(stored, measured.is_program);
  const measured_run run = against && is_whole_program(measured)
                               ? with_leaks_known_from(against->joined, measured)
                               : measured;
  approval outcome;
  outcome.refusals = refusals_of(run, against, options.only_measured);
  if (outcome.refused()) return outcome;

  baseline whole = baseline_of(run);
  settlement settled = settle_debt(run, against ? &*against : nullptr, options);
  whole.debt = std::move(settled.debt);
  outcome.unaccepted = std::move(settled.unaccepted);
  outcome.flags_needed = flags_for(outcome.unaccepted, outcome.unaccepted);
  if (outcome.refused()) return outcome;
  whole.tolerated = tolerated_by(run, whole, against, settled.has_new_debt);

  if (run.is_program) {
    outcome.profile = options.only_measured ? with_new_measured(*stored.profile, whole) : whole;
    return outcome;
  }
  if (!options.only_measured) outcome.portable = portable_part(whole);
  if (whole.figures[gauge::measured].known()) outcome.profile = profile_part(std::move(whole));
  return outcome;
}

std::optional<std::vector<std::string>> flags_to_approve(const measured_run& run,
                                                         const stored_baselines& stored,
                                                         const std::vector<finding>& shown) {
  const approval attempt = approve(run, stored, {});
  if (!attempt.refusals.empty()) return std::nullopt;
  return flags_for(attempt.unaccepted, shown);
}

}  // namespace vramledger
