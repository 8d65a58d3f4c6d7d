#include "gate/approval.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gate/checks.hpp"
#include "gate/judge.hpp"

namespace vramledger {
namespace {

std::string selector_of(const finding& breach) {
  return fmt::format("{}:{}", name_of(breach.raised), breach.range);
}

std::vector<std::string> refusals_of(const case_result& result,
                                     const std::optional<reference>& limits, bool only_measured) {
  std::vector<std::string> refusals = result.faults;
  for (std::string& gap : gaps_in(result)) refusals.push_back(std::move(gap));
  for (const finding& each : result.findings) {
    if (each.raised != check::assertion && each.raised != check::budget) continue;
    refusals.push_back(each.message +
                       ". Budgets and assertions are never debt: mend the code or the case");
  }
  if (!only_measured || !refusals.empty()) return refusals;
  if (!result.figures[gauge::measured].known()) {
    refusals.emplace_back("--only measured needs measured, which this run could not read");
  } else if (!limits || !workload_changes(limits->limits, result).empty()) {
    refusals.emplace_back(
        "--only measured needs a baseline of the same workload. Run a whole update");
  }
  return refusals;
}

// Sorts a run's breaches of the no-baseline limits into old debt, newly accepted debt and the rest.
std::vector<debt_entry> settle_debt(const case_result& result,
                                    const std::optional<reference>& limits,
                                    const approval_options& options, approval& outcome) {
  std::vector<finding> breaches = check_figures(result, nullptr);
  if (options.only_measured)
    std::erase_if(breaches, [](const finding& each) { return each.measure != gauge::measured; });
  const std::vector<finding> beyond_baseline = limits ? check_figures(result, &*limits) : breaches;
  const auto same_kind = [](const finding& breach, const auto& other) {
    const bool by_range = breach.raised != check::drift && breach.measure != gauge::measured;
    return other.raised == breach.raised && other.measure == breach.measure &&
           (!by_range || other.range == breach.range);
  };
  const auto is_selected = [&](const finding& each) {
    return std::ranges::any_of(options.accepted_debt, [&](const std::string& selector) {
      return selector == selector_of(each) || selector == name_of(each.raised);
    });
  };
  std::set<std::string> accepted_causes;
  for (const finding& each : beyond_baseline) {
    if (options.accept_all_debt || is_selected(each)) accepted_causes.insert(each.cause);
  }

  std::vector<debt_entry> debts;
  for (const finding& breach : breaches) {
    const auto matches = [&](const auto& other) { return same_kind(breach, other); };
    const auto worse = std::ranges::find_if(beyond_baseline, matches);
    if (worse != beyond_baseline.end() && !accepted_causes.contains(worse->cause)) {
      outcome.unaccepted.push_back(*worse);
      continue;
    }
    // Only a comparison with the baseline can tell which array made a gap grow.
    const finding& named = worse != beyond_baseline.end() ? *worse : breach;
    debt_entry debt{breach.raised, *breach.measure, named.range,
                    breach.value,  named.cause,     options.reason};
    if (limits) {
      const auto old = std::ranges::find_if(limits->limits.debt, matches);
      if (old != limits->limits.debt.end() && (&named == &breach || debt.reason.empty()))
        debt.reason = old->reason;
      if (old != limits->limits.debt.end() && &named == &breach) {
        debt.range = old->range;
        debt.cause = old->cause;
      }
    }
    debts.push_back(std::move(debt));
  }
  return debts;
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
  std::set<std::string> portable_causes;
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

baseline baseline_of(const case_result& result) {
  baseline whole{result.name,
                 result.asked.counted,
                 result.asked.counted_at,
                 result.figures,
                 result.spread,
                 result.processes,
                 result.device.environment,
                 {},
                 result.is_program && result.file.empty()};
  whole.figures.blocks = merged_by_name(std::move(whole.figures.blocks));
  std::erase_if(whole.figures.blocks, [](const block_group& group) { return group.suppressed; });
  return whole;
}

approval approve(const case_result& result, const stored_baselines& stored,
                 const approval_options& options) {
  const std::optional<reference> limits = reference_from(stored, result.is_program);
  approval outcome;
  outcome.refusals = refusals_of(result, limits, options.only_measured);
  if (outcome.refused()) return outcome;

  baseline whole = baseline_of(result);
  whole.debt = settle_debt(result, limits, options, outcome);
  for (const auto& group : grouped_by_cause(outcome.unaccepted)) {
    outcome.flags_needed.push_back("--accept-debt=" + selector_of(*group.front()));
  }
  if (outcome.refused()) return outcome;

  if (result.is_program) {
    outcome.profile = options.only_measured ? with_new_measured(*stored.profile, whole) : whole;
    return outcome;
  }
  if (!options.only_measured) outcome.portable = portable_part(whole);
  if (whole.figures[gauge::measured].known()) outcome.profile = profile_part(std::move(whole));
  return outcome;
}

std::optional<std::vector<std::string>> flags_to_approve(const case_result& result,
                                                         const stored_baselines& stored) {
  approval attempt = approve(result, stored, {});
  if (!attempt.refusals.empty()) return std::nullopt;
  return std::move(attempt.flags_needed);
}

}  // namespace vramledger
