#include "gate/judge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/data/job_ranks.hpp"
#include "common/support/text.hpp"
#include "gate/baselines/approval.hpp"
#include "gate/baselines/ranks_without_gpu.hpp"
#include "gate/blame/findings.hpp"
#include "gate/checks/notes.hpp"
#include "gate/checks/stated_allowances.hpp"
#include "gate/checks/workload.hpp"
#include "predict/formulas/size_changes.hpp"

namespace vramledger {
namespace {

std::string message_with_place(const finding& each) {
  const bool has_place = !each.suspects.empty() && !each.suspects[0].place.empty();
  return has_place ? each.message + ", at " + each.suspects[0].place : each.message;
}

// Builds the judgement of one run.
class judgement_builder {
 public:
  judgement_builder(const measured_run& run, const stored_baselines& stored, const policy& rules)
      : run_(run),
        stored_(stored),
        rules_(rules),
        against_(join_baselines(stored, run.is_program)),
        judged_(before_checks(run)) {}

  judgement decide() {
    if (run_.skipped) {
      skip(*run_.skipped);
      return std::move(judged_);
    }
    judged_.hashes = stored_.hashes;
    if (against_) judged_.judged_by = against_->whole;
    judged_.problems =
        unmeasured_in(run_, against_ ? figures_to_judge(against_->whole, run_) : run_.figures);
    if (is_whole_program(run_)) add(findings_on_process(run_, stored_));
    if (!run_.cut_short) check_whole_run();
    if (run_.asked.expected) {
      decide_planted_defect(*run_.asked.expected);
    } else {
      decide_plain_case();
    }
    return std::move(judged_);
  }

 private:
  void add(std::vector<finding> more) {
    std::ranges::move(more, std::back_inserter(judged_.findings));
  }
  [[nodiscard]] bool has_faults_or_problems() const {
    return !run_.faults.empty() || !judged_.problems.empty();
  }

  void skip(skip_reason reason) {
    judged_.skipped = reason;
    judged_.outcome = verdict::skip;
    if (!rules_.strict) return;
    judged_.outcome = verdict::unknown;
    judged_.problems.push_back(
        fmt::format("--strict allows no skip, but {}. Run it on a GPU that has its baselines",
                    explain(reason)));
  }

  void check_whole_run() {
    require_baseline();
    check_largest_size();
    compare_figures();
    if (const auto overrun = budget_finding(run_, judged_.findings)) add({*overrun});
    if (!run_.asked.counted && rules_.could_count)
      judged_.notes.emplace_back("drift is not checked: nothing is counted");
    if (!is_measured_gated() && run_.asked.gates(gauge::measured)) report_ungated_measured();
    for (const blind_pool& pool : run_.blind_pools) {
      if (pool.is_accepted) continue;
      ++problems_no_update_fixes_;
      judged_.problems.push_back(
          fmt::format("{0}'s pool reports no blocks, so a leak inside it would pass. Report its "
                      "blocks, or accept that with --opaque-pool {0}",
                      pool.name));
    }
    suggest_runs_for_a_small_peak();
  }

  // A rise of at most 5%, or of at most 4 MiB and a third, may well be noise.
  void suggest_runs_for_a_small_peak() {
    const auto is_small_peak = [](const finding& each) {
      return each.raised == check::peak && each.cause != context_cause() &&
             each.value - each.limit <=
                 std::max(std::min(4.0 * mib, each.limit / 3), each.limit / 20);
    };
    if (!is_whole_program(run_) || judged_.findings.empty() ||
        !judged_.findings.front().hint.empty() ||
        !std::ranges::all_of(judged_.findings, is_small_peak))
      return;
    judged_.findings.front().hint =
        "only a peak rose, and by little. If it varies between runs of the same code, store its "
        "spread with --runs 5 in the update";
  }

  void require_baseline() {
    if (against_ || stored_.is_a_new_process) return;
    const std::optional<expectation>& expected = run_.asked.expected;
    if (!rules_.needs_baseline) {
      judged_.notes.emplace_back("it has no baseline, so only leaks were checked");
    } else if (!expected) {
      judged_.lacks_baseline = true;
      judged_.problems.push_back(
          fmt::format("there is no baseline{}. Store one with update, and commit it",
                      stored_.file.empty() ? "" : " at " + stored_.file));
    } else if (expected->against) {
      judged_.problems.push_back(
          fmt::format("there is no baseline of {} to judge it against. Update that case first",
                      quote(*expected->against)));
    }
  }

  void check_largest_size() {
    if (!against_) return;
    const std::optional<sizing>& stored_sizes = against_->whole.sizes;
    const size_changes changes = size_changes_between(stored_sizes, run_.sizes);
    if (!changes.has_fallen) return;
    judged_.findings.push_back({.raised = check::fits,
                                .value = static_cast<double>(run_.sizes->fits->value.value_or(0)),
                                .limit = static_cast<double>(*stored_sizes->fits->value),
                                .message = changes.headline,
                                .cause = {.owner = "fits"}});
  }

  void compare_figures() {
    const table compared(run_, against_ ? &*against_ : nullptr, rules_);
    const std::vector<finding> findings = findings_in(compared);
    if (const std::string changed = against_ ? workload_changes(against_->whole, run_) : "";
        !changed.empty()) {
      judged_.problems.push_back(
          "the workload changed (" + changed +
          "), so only budgets and assertions were judged. Restore it, or update the baseline");
      // The new workload may explain these rises, but the user should see them before an update.
      constexpr std::size_t rises_shown = 4;
      const auto groups = grouped_by_cause(findings);
      for (const auto& group : first_of(groups, rises_shown))
        judged_.notes.push_back("not judged: " + message_with_place(*group[0]));
      return;
    }
    add(findings);
    std::ranges::move(notes_on(compared, judged_.findings), std::back_inserter(judged_.notes));
    if (!against_) return;
    judged_.allowances = allowances_in(compared);
    judged_.to_fail = margin_in(compared);
    require_stored_gauges();
    check_same_steps(compared);
    explain_measured();
    if (const std::string arguments = argument_changes(against_->whole, run_); !arguments.empty()) {
      judged_.problems.push_back("the arguments differ from the baseline's (" + arguments +
                                 "), so this may be another workload. Restore them, update the "
                                 "baseline, or name one that sizes nothing with --ignore-argument");
    }
    if (compared.stored->lacks(missing_fact::endings) &&
        (run_.figures.refused || !run_.death.empty())) {
      judged_.problems.push_back("the process " +
                                 (run_.death.empty() ? "ran out of memory" : run_.death) +
                                 ", and the baseline does not tell whether it did then. Mend that, "
                                 "or update the baseline");
    }
  }

  // Reports a run whose step is not the baseline's. Growth, the peak and leftovers need no step, so
  // they are judged in any case.
  void check_same_steps(const table& compared) {
    const measurement& in_baseline = *compared.stored;
    if (!is_whole_program(run_) || in_baseline.window == 0) return;
    if (compared.has_same_steps) {
      if (!run_.by_stored_step) return;
      judged_.notes.push_back(fmt::format(
          "judged by the step of the baseline, {}, which came {}; an update stores this run's",
          in_baseline.kernel->name, count_of(run_.by_stored_step->steps, "time")));
    } else if (run_.figures.steps == 0) {
      judged_.problems.push_back(fmt::format(
          "the baseline has {}, and this run has no loop to compare steady in. Run at least {} "
          "steps, or update the baseline",
          count_of(in_baseline.steps, "step"), 4 * shortest_window));
    } else if (run_.figures.window > 0) {
      judged_.problems.emplace_back(
          "the steps are not the baseline's, so steady and the peak of the steps are not compared. "
          "Name the step as before, or update the baseline");
    }
  }

  void require_stored_gauges() {
    for (const auto& [measure, values] : against_->whole.figures.gauges) {
      if (!is_exact(measure) || run_.figures[measure].known() || !run_.asked.gates(measure))
        continue;
      judged_.problems.push_back(
          fmt::format("{} has a baseline but was not reported in this run. Report it again, or "
                      "update the baseline",
                      name_of(measure)));
    }
  }

  void explain_measured() {
    if (against_->profile_is_stale) {
      judged_.profile_needs_update = true;
      judged_.notes.push_back(fmt::format(
          "the exact figures have moved since {} was measured; its limits moved by as much",
          run_.device.profile));
    }
    const std::optional<software>& stored_software = against_->whole.environment;
    if (!stored_software) return;
    const std::string changed = software_changes(*stored_software, run_.device.environment);
    if (changed.empty()) return;
    for (finding& each : judged_.findings) {
      if (each.measure != gauge::measured) continue;
      each.message += "; since the baseline: " + changed;
      if (each.cause.measure != gauge::measured) continue;  // the code's own blocks explain it
      each.hint = "if that change is the cause, update --only measured accepts it";
    }
  }

  [[nodiscard]] bool had_reading() const {
    return against_ && against_->whole.figures[gauge::measured].known();
  }
  [[nodiscard]] bool is_measured_gated() const {
    return run_.figures[gauge::measured].known() && (!against_ || had_reading());
  }

  void report_ungated_measured() {
    judged_.profile_needs_update = run_.figures[gauge::measured].known();
    problems_no_update_fixes_ += had_reading() ? 1 : 0;
    (rules_.strict || had_reading() ? judged_.problems : judged_.notes)
        .push_back(judged_.profile_needs_update
                       ? "measured has no baseline for " + run_.device.profile +
                             ", so it gets only the no-baseline limits"
                       : "measured is not gated: the driver gives no figure for this process. In a "
                         "container, share the host's process ids");
  }

  void decide_plain_case() {
    judged_.outcome = has_faults_or_problems() ? verdict::unknown : verdict::pass;
    if (!judged_.findings.empty()) judged_.outcome = verdict::fail;
    const bool is_beyond_update =
        judged_.findings.empty() && judged_.problems.size() == problems_no_update_fixes_;
    if ((judged_.outcome != verdict::pass && !is_beyond_update) || judged_.profile_needs_update)
      judged_.update_flags = flags_to_approve(run_, stored_, judged_.findings);
  }

  void decide_planted_defect(const expectation& expected) {
    const bool was_raised = std::ranges::any_of(judged_.findings, [&](const finding& each) {
      return each.raised == expected.raised &&
             (!expected.measure || each.measure == expected.measure) &&
             (!expected.range || each.range == *expected.range);
    });
    judged_.profile_needs_update = false;
    if (has_faults_or_problems()) {
      judged_.outcome = verdict::unknown;
    } else if (was_raised) {
      judged_.outcome = verdict::pass;
    } else if (expected.measure == gauge::measured && !is_measured_gated()) {
      skip(skip_reason::measured_ungated);
    } else {
      judged_.outcome = verdict::fail;
      judged_.findings.insert(judged_.findings.begin(), missed_defect_finding(expected));
    }
  }

  static finding missed_defect_finding(const expectation& expected) {
    return {
        .raised = check::expect,
        .range = expected.range.value_or(""),
        .message = fmt::format("the planted {} finding{} was not raised", name_of(expected.raised),
                               expected.range ? " in " + format_range(*expected.range) : ""),
        .cause = {.owner = "expect"}};
  }

  const measured_run& run_;
  const stored_baselines& stored_;
  policy rules_;
  std::optional<joined_baseline> against_;
  judgement judged_;
  std::size_t problems_no_update_fixes_ = 0;  // how many of `judged_.problems`
};

}  // namespace

std::vector<std::string> unmeasured_in(const measured_run& run, const measurement& now) {
  std::vector<std::string> gaps;
  if (run.cut_short) return gaps;
  if (now.steps > 0 && now.window == 0) {
    gaps.push_back(fmt::format(
        "{} with a warm-up of {} cannot show {}. Run at least {} steps after the warm-up",
        count_of(now.steps, "step"), now.warmup,
        is_whole_program(run) ? "a steady level" : "growth", 3 * shortest_window));
  } else if (run.asked.counted && !now.taken_exact[number_at(run.asked.counted_at)]) {
    gaps.push_back(
        fmt::format("counted is compared at {}, which needs steps. Give the run steps, or set "
                    "counted_at to peak",
                    name_of(run.asked.counted_at)));
  }
  if (run.asked.budget && !now.taken_measured.known()) {
    gaps.emplace_back(
        "the budget needs measured, and the driver gives no figure for this process. In a "
        "container, share the host's process ids");
  }
  if (run.sizes && !run.sizes->budget_doubt.empty())
    gaps.push_back("the budget is not judged: " + run.sizes->budget_doubt);
  if (run.sizes && run.sizes->fits && !run.sizes->fits->doubt.empty())
    gaps.push_back("what fits is not judged: " + run.sizes->fits->doubt);
  return gaps;
}

judgement judge(const measured_run& run, const stored_baselines& stored, const policy& rules) {
  if (is_without_gpu(run)) return judge_rank_without_gpu(run, stored);
  if (!rules.only) return judgement_builder(run, stored, rules).decide();
  const std::optional<joined_baseline> against = join_baselines(stored, run.is_program);
  judgement judged{.findings = findings_in(table(run, against ? &*against : nullptr, rules))};
  if (const auto overrun = budget_finding(run, {})) judged.findings.push_back(*overrun);
  std::erase_if(judged.findings, [&](const finding& each) { return each.raised != rules.only; });
  judged.outcome = judged.findings.empty() ? verdict::pass : verdict::fail;
  return judged;
}

}  // namespace vramledger
