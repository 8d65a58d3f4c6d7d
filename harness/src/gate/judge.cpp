#include "gate/judge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gate/approval.hpp"
#include "gate/checks.hpp"
#include "gate/observations.hpp"
#include "ledger/step_clock.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

template <class T>
void append(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

void skip(case_result& result, skip_reason reason, bool strict) {
  result.skipped = reason;
  result.outcome = verdict::skip;
  if (!strict || reason == skip_reason::managed_memory) return;
  result.outcome = verdict::unknown;
  result.problems.push_back(fmt::format(
      "--strict allows no skip, but {}. Run it on a GPU that has its baselines", explain(reason)));
}

// Returns why `measured` is held to no baseline, or nothing if it is.
std::string why_measured_is_ungated(const case_result& result, const reference* limits) {
  if (!result.figures[gauge::measured].known()) {
    return "measured is not gated: the driver gives no figure for this process. In a container, "
           "share the host's process ids";
  }
  if (limits == nullptr || limits->limits.figures[gauge::measured].known()) return "";
  return fmt::format("measured has no baseline for {}, so it gets only the no-baseline limits",
                     result.device.profile);
}

void check_coverage(case_result& result, const reference& limits) {
  for (const auto& [measure, values] : limits.limits.figures.gauges) {
    if (!is_exact(measure) || result.figures[measure].known() || !result.asked.gates(measure))
      continue;
    result.problems.push_back(
        fmt::format("{} has a baseline but was not reported in this run. Report it again, or "
                    "update the baseline",
                    name_of(measure)));
  }
}

void explain_measured(case_result& result, const reference& limits) {
  if (limits.profile_is_stale) {
    result.profile_needs_update = true;
    result.notes.push_back(fmt::format(
        "the exact figures have moved since {} was measured; its limits moved by as much",
        result.device.profile));
  }
  if (!limits.limits.environment) return;
  const std::string changed =
      software_changes(*limits.limits.environment, result.device.environment);
  if (changed.empty()) return;
  for (finding& each : result.findings) {
    if (each.measure != gauge::measured) continue;
    each.message += "; since the baseline: " + changed;
    each.hint = "if that change is the cause, update --only measured accepts it";
  }
}

void compare_with(case_result& result, const reference* limits) {
  const std::string changed = limits != nullptr ? workload_changes(limits->limits, result) : "";
  if (!changed.empty()) {
    result.problems.push_back(
        "the workload changed (" + changed +
        "), so only budgets and assertions were judged. Restore it, or update the baseline");
    return;
  }
  append(result.findings, check_figures(result, limits));
  append(result.notes, observations_on(result, limits));
  if (limits == nullptr) return;
  check_coverage(result, *limits);
  explain_measured(result, *limits);
}

void judge_planted_defect(case_result& result, bool measured_is_gated, bool strict) {
  const expectation& expected = *result.asked.expected;
  const bool raised = std::ranges::any_of(result.findings, [&](const finding& each) {
    return each.raised == expected.raised &&
           (!expected.measure || each.measure == expected.measure) &&
           (!expected.range || each.range == *expected.range);
  });
  result.profile_needs_update = false;
  result.outcome = verdict::pass;
  if (!result.faults.empty() || !result.problems.empty()) {
    result.outcome = verdict::unknown;
  } else if (!raised && expected.measure == gauge::measured && !measured_is_gated) {
    skip(result, skip_reason::measured_ungated, strict);
  } else if (!raised) {
    result.outcome = verdict::fail;
    result.findings.insert(
        result.findings.begin(),
        finding{.raised = check::expect,
                .range = expected.range.value_or(""),
                .message =
                    fmt::format("the planted {} finding{} was not raised", name_of(expected.raised),
                                expected.range ? " in " + format_range(*expected.range) : ""),
                .cause = "expect"});
  }
}

}  // namespace

std::string workload_changes(const baseline& before, const case_result& result) {
  std::vector<std::string> changes;
  const auto compare = [&](const char* what, std::int64_t then, std::int64_t now) {
    if (then != now) changes.push_back(fmt::format("{} {} -> {}", what, then, now));
  };
  compare("steps", before.figures.steps, result.figures.steps);
  compare("warm-up", before.figures.warmup, result.figures.warmup);
  compare("ranks", before.processes.ranks, result.processes.ranks);
  if (before.processes.names != result.processes.names) {
    changes.push_back(fmt::format("processes {{{}}} -> {{{}}}", join(before.processes.names, ", "),
                                  join(result.processes.names, ", ")));
  }
  return join(changes, ", ");
}

std::vector<std::string> gaps_in(const case_result& result) {
  std::vector<std::string> gaps;
  if (result.cut_short) return gaps;
  const measurement& now = result.figures;
  if (now.steps > 0 && now.window == 0) {
    gaps.push_back(fmt::format(
        "{} with a warm-up of {} cannot show growth. Run at least {} steps after the warm-up",
        count_of(now.steps, "step"), now.warmup, 3 * step_clock::shortest_window));
  } else if (result.asked.counted && !now.taken_exact[number_at(result.asked.counted_at)]) {
    gaps.push_back(
        fmt::format("counted is compared at {}, which needs steps. Give the run steps, or set "
                    "counted_at to peak",
                    name_of(result.asked.counted_at)));
  }
  if (result.asked.budget && !now.taken_measured.known()) {
    gaps.emplace_back(
        "the budget needs measured, and the driver gives no figure for this process. In a "
        "container, share the host's process ids");
  }
  return gaps;
}

void judge(case_result& result, const stored_baselines& stored, bool strict) {
  if (result.skipped) return skip(result, *result.skipped, strict);
  const std::optional<expectation>& expected = result.asked.expected;
  const std::optional<reference> joined = reference_from(stored, result.is_program);
  const reference* limits = joined ? &*joined : nullptr;
  result.hashes = stored.hashes;
  if (joined) result.judged_by = joined->limits;
  result.problems = gaps_in(result);

  const std::string ungated = why_measured_is_ungated(result, limits);
  if (!result.cut_short) {
    if (!joined && !expected)
      result.problems.emplace_back("there is no baseline. Store one with update, and commit it");
    if (!joined && expected && expected->against) {
      result.problems.push_back(
          fmt::format("there is no baseline of {} to judge it against. Update that case first",
                      quote(*expected->against)));
    }
    compare_with(result, limits);
    append(result.findings, check_budget(result, result.findings));
    if (!result.asked.counted) result.notes.emplace_back(uncounted_note);
    if (!ungated.empty() && result.asked.gates(gauge::measured)) {
      (strict ? result.problems : result.notes).push_back(ungated);
      result.profile_needs_update = result.figures[gauge::measured].known();
    }
  }
  if (expected) return judge_planted_defect(result, ungated.empty(), strict);

  const bool judged = result.faults.empty() && result.problems.empty();
  result.outcome = !result.findings.empty() ? verdict::fail
                   : judged                 ? verdict::pass
                                            : verdict::unknown;
  if (result.outcome != verdict::pass || result.profile_needs_update)
    result.update_flags = flags_to_approve(result, stored);
}

}  // namespace vramledger
