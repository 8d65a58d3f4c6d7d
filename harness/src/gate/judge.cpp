#include "gate/judge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gate/approval.hpp"
#include "gate/checks.hpp"
#include "gate/observations.hpp"
#include "gate/policy.hpp"
#include "gate/set_aside.hpp"
#include "gate/size_changes.hpp"
#include "gate/workload.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

template <class T>
void append(std::vector<T>& all, std::vector<T> more) {
  std::ranges::move(more, std::back_inserter(all));
}

std::string with_its_place(const finding& each) {
  const bool has_place = !each.suspects.empty() && !each.suspects[0].place.empty();
  return has_place ? each.message + ", at " + each.suspects[0].place : each.message;
}

// Builds the judgement of one run.
class hearing {
 public:
  hearing(const measured_run& run, const stored_baselines& stored, const judging_options& options)
      : run_(run),
        stored_(stored),
        options_(options),
        against_(reference_from(stored, run.is_program)),
        judged_(before_checks(run)) {}

  judgement decide() {
    if (run_.skipped) {
      skip(*run_.skipped);
      return std::move(judged_);
    }
    judged_.hashes = stored_.hashes;
    if (against_) judged_.judged_by = against_->joined;
    judged_.problems =
        gaps_in(run_, against_ ? figures_to_judge(against_->joined, run_) : run_.figures);
    if (!run_.cut_short) check_whole_run();
    if (run_.asked.expected) {
      decide_planted_defect(*run_.asked.expected);
    } else {
      decide_plain_case();
    }
    return std::move(judged_);
  }

 private:
  [[nodiscard]] const reference* against() const { return against_ ? &*against_ : nullptr; }
  [[nodiscard]] bool is_in_doubt() const {
    return !run_.faults.empty() || !judged_.problems.empty();
  }

  void skip(skip_reason reason) {
    judged_.skipped = reason;
    judged_.outcome = verdict::skip;
    if (!options_.strict || reason == skip_reason::managed_memory) return;
    judged_.outcome = verdict::unknown;
    judged_.problems.push_back(
        fmt::format("--strict allows no skip, but {}. Run it on a GPU that has its baselines",
                    explain(reason)));
  }

  void check_whole_run() {
    require_baseline();
    check_largest_size();
    compare_figures();
    append(judged_.findings, check_budget(run_, judged_.findings));
    if (!run_.asked.counted && options_.could_count && !run_.is_recorded)
      judged_.notes.emplace_back("drift is not checked: nothing is counted");
    if (const std::string why = why_measured_is_ungated();
        !why.empty() && run_.asked.gates(gauge::measured)) {
      doubt_if_strict(why);
      judged_.profile_needs_update = run_.figures[gauge::measured].known();
    }
    if (options_.strict) refuse_blind_pools();
    suggest_runs_for_a_small_peak();
  }

  void doubt_if_strict(std::string why) {
    (options_.strict ? judged_.problems : judged_.notes).push_back(std::move(why));
  }

  void refuse_blind_pools() {
    for (const blind_pool& pool : run_.blind_pools) {
      if (pool.is_accepted) continue;
      ++refused_pools_;
      judged_.problems.push_back(
          fmt::format("--strict allows no pool that reports no blocks, and a leak inside {0}'s "
                      "would pass. Report its blocks, or accept that with --opaque-pool {0}",
                      pool.name));
    }
  }

  void suggest_runs_for_a_small_peak() {
    const auto is_small_peak = [](const finding& each) {
      return each.raised == check::peak && each.cause != context_cause() &&
             each.value - each.limit <= std::max(4.0 * mib, each.limit / 20);
    };
    if (!is_whole_program(run_) || judged_.findings.empty() ||
        !std::ranges::all_of(judged_.findings, is_small_peak))
      return;
    judged_.findings.front().hint =
        "only a peak rose, and by little. If it varies between runs of the same code, store its "
        "spread with --runs 5 in the update";
  }

  void require_baseline() {
    if (against_) return;
    const std::optional<expectation>& expected = run_.asked.expected;
    if (!expected) {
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
    const std::optional<sizing>& before = against_->joined.sizes;
    const size_changes changes = size_changes_between(before, run_.sizes);
    if (!changes.has_fallen) return;
    judged_.findings.push_back({.raised = check::fits,
                                .value = static_cast<double>(run_.sizes->fits->value.value_or(0)),
                                .limit = static_cast<double>(*before->fits->value),
                                .message = changes.headline,
                                .cause = {.owner = "fits"}});
  }

  void compare_figures() {
    const std::string changed = against_ ? workload_changes(against_->joined, run_) : "";
    if (!changed.empty()) {
      judged_.problems.push_back(
          "the workload changed (" + changed +
          "), so only budgets and assertions were judged. Restore it, or update the baseline");
      note_what_an_update_would_store();
      return;
    }
    append(judged_.findings, check_figures(run_, against()));
    append(judged_.notes, observations_on(run_, against(), judged_.findings));
    if (!against_) return;
    require_stored_gauges();
    note_gauges_newer_than_baseline();
    note_figures_newer_than_baseline();
    remark_on_other_step();
    explain_measured();
    if (const std::string arguments = argument_changes(against_->joined, run_);
        !arguments.empty()) {
      doubt_if_strict("the arguments differ from the baseline's (" + arguments +
                      "), so this may be another workload. Restore them, or update the baseline");
    }
  }

  // The new workload may explain these, but nobody should approve them unseen.
  void note_what_an_update_would_store() {
    constexpr std::size_t rises_shown = 4;
    const std::vector<finding> rises = check_figures(run_, against());
    const auto groups = grouped_by_cause(rises);
    for (const auto& group : first_of(groups, rises_shown))
      judged_.notes.push_back("not judged: " + with_its_place(*group[0]));
  }

  // Growth, the peak and what is left need no step, and are judged whatever this says.
  void remark_on_other_step() {
    const measurement& then = against_->joined.figures;
    const measurement& now = run_.figures;
    if (!is_whole_program(run_) || then.window == 0) return;
    if (can_compare_steps(against_->joined, run_)) {
      if (!run_.by_stored_step) return;
      judged_.notes.push_back(fmt::format(
          "judged by the step of the baseline, {}, which came {}; an update stores this run's",
          then.kernel->name, count_of(run_.by_stored_step->steps, "time")));
    } else if (now.steps == 0) {
      judged_.problems.push_back(fmt::format(
          "the baseline has {}, and this run has no loop to compare steady in. Run at least {} "
          "steps, or update the baseline",
          count_of(then.steps, "step"), 4 * shortest_window));
    } else if (now.window > 0) {
      doubt_if_strict(
          "the steps are not the baseline's, so steady and the peak of the steps are not compared. "
          "Name the step as before, or update the baseline");
    }
  }

  void note_figures_newer_than_baseline() {
    if (is_whole_program(run_) && has_trends(run_.figures) &&
        !has_trends(against_->joined.figures)) {
      judged_.notes.emplace_back(
          "the baseline has no counts of blocks, so a short pile is gated only after the next "
          "update");
    }
    if (against_->joined.figures.steps == 0 && run_.figures.window > 0) {
      judged_.notes.emplace_back(
          "the baseline has no steps, so steady is gated after the next update");
      return;
    }
    const bool lacks_steady = std::ranges::any_of(run_.figures.gauges, [&](const auto& entry) {
      const figures& then = against_->joined.figures[entry.first];
      return is_gated(run_, entry.first, number::steady) && entry.second[number::steady] &&
             then.known() && !then[number::steady];
    });
    if (lacks_steady && !run_.asked.expected)
      judged_.notes.emplace_back(
          "the baseline is older than steady, which is gated after the next update");
  }

  void require_stored_gauges() {
    for (const auto& [measure, values] : against_->joined.figures.gauges) {
      if (!is_exact(measure) || run_.figures[measure].known() || !run_.asked.gates(measure))
        continue;
      judged_.problems.push_back(
          fmt::format("{} has a baseline but was not reported in this run. Report it again, or "
                      "update the baseline",
                      name_of(measure)));
    }
  }

  void note_gauges_newer_than_baseline() {
    std::vector<std::string> names;
    for (const auto& [measure, values] : run_.figures.gauges) {
      const bool is_newer =
          against_->joined.predates(measure) ||
          (measure == gauge::pooled && predates_pools(against_->joined, run_.figures));
      if (is_newer && values.or_zero(number::peak) > 0 && is_gated(run_, measure, number::peak))
        names.emplace_back(name_of(measure));
    }
    if (names.empty()) return;
    judged_.notes.push_back("the baseline has no figures for " + join(names, ", ") +
                            ", so only their growth is gated until the next update");
  }

  void explain_measured() {
    if (against_->profile_is_stale) {
      judged_.profile_needs_update = true;
      judged_.notes.push_back(fmt::format(
          "the exact figures have moved since {} was measured; its limits moved by as much",
          run_.device.profile));
    }
    const std::optional<software>& software_then = against_->joined.environment;
    if (!software_then) return;
    const std::string changed = software_changes(*software_then, run_.device.environment);
    if (changed.empty()) return;
    for (finding& each : judged_.findings) {
      if (each.measure != gauge::measured) continue;
      each.message += "; since the baseline: " + changed;
      if (each.cause.measure != gauge::measured) continue;  // the code's own blocks explain it
      each.hint = "if that change is the cause, update --only measured accepts it";
    }
  }

  // Empty if `measured` is held to a baseline.
  [[nodiscard]] std::string why_measured_is_ungated() const {
    if (!run_.figures[gauge::measured].known()) {
      return "measured is not gated: the driver gives no figure for this process. In a container, "
             "share the host's process ids";
    }
    if (!against_ || against_->joined.figures[gauge::measured].known()) return "";
    return fmt::format("measured has no baseline for {}, so it gets only the no-baseline limits",
                       run_.device.profile);
  }

  void decide_plain_case() {
    judged_.outcome = is_in_doubt() ? verdict::unknown : verdict::pass;
    if (!judged_.findings.empty()) judged_.outcome = verdict::fail;
    // No update lets us see into a pool.
    const bool is_only_blind =
        judged_.findings.empty() && judged_.problems.size() == refused_pools_;
    if ((judged_.outcome != verdict::pass && !is_only_blind) || judged_.profile_needs_update)
      judged_.update_flags = flags_to_approve(run_, stored_, judged_.findings);
  }

  void decide_planted_defect(const expectation& expected) {
    const bool was_raised = std::ranges::any_of(judged_.findings, [&](const finding& each) {
      return each.raised == expected.raised &&
             (!expected.measure || each.measure == expected.measure) &&
             (!expected.range || each.range == *expected.range);
    });
    judged_.profile_needs_update = false;
    if (is_in_doubt()) {
      judged_.outcome = verdict::unknown;
    } else if (was_raised) {
      judged_.outcome = verdict::pass;
    } else if (expected.measure == gauge::measured && !why_measured_is_ungated().empty()) {
      skip(skip_reason::measured_ungated);
    } else {
      judged_.outcome = verdict::fail;
      judged_.findings.insert(judged_.findings.begin(), missed(expected));
    }
  }

  static finding missed(const expectation& expected) {
    return {
        .raised = check::expect,
        .range = expected.range.value_or(""),
        .message = fmt::format("the planted {} finding{} was not raised", name_of(expected.raised),
                               expected.range ? " in " + format_range(*expected.range) : ""),
        .cause = {.owner = "expect"}};
  }

  const measured_run& run_;
  const stored_baselines& stored_;
  judging_options options_;
  std::optional<reference> against_;
  judgement judged_;
  std::size_t refused_pools_ = 0;
};

}  // namespace

std::vector<std::string> gaps_in(const measured_run& run, const measurement& now) {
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
  return gaps;
}

judgement judge(const measured_run& run, const stored_baselines& stored,
                const judging_options& options) {
  return hearing(run, stored, options).decide();
}

}  // namespace vramledger
