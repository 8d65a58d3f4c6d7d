#include "gate/observations.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "data/step_swing.hpp"
#include "gate/changes.hpp"
#include "gate/history_allowance.hpp"
#include "gate/policy.hpp"
#include "gate/set_aside.hpp"
#include "gate/trend_rules.hpp"
#include "gate/workload.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

void note_late_allocations(const measured_run& run, const reference* against,
                           std::vector<std::string>& notes) {
  for (const auto& [measure, values] : run.figures.gauges) {
    if (!is_gated(run, measure, number::peak) ||
        values.late_rise <= tolerance_of(run, against, measure, number::steady))
      continue;
    if (measure == gauge::measured && run.figures[gauge::allocated].late_rise > 0) continue;
    std::vector<std::string> sources;
    for (const block_group& group : run.figures.blocks) {
      if (group.measure != measure || group.suppressed || group.bytes.late_rise <= 0) continue;
      sources.push_back(format_owner(group));
    }
    notes.push_back(fmt::format("late allocation: {} rises once after the warm-up, by {}{}",
                                name_of(measure), format_level(measure, values.late_rise),
                                sources.empty() ? "" : " (" + short_list(sources) + ")"));
  }
}

void note_suppressed(const measurement& now, std::vector<std::string>& notes) {
  gauge_figures sums;
  for (const block_group& group : now.blocks) {
    if (!group.suppressed) continue;
    for (const number which : {number::peak, number::left}) {
      sums[group.measure][which] = sums[group.measure].or_zero(which) + group.bytes.or_zero(which);
    }
  }
  std::vector<std::string> parts;
  for (const auto& [measure, sum] : sums) {
    if (!is_exact(measure) && sum.or_zero(number::left) <= 0) continue;
    parts.push_back(fmt::format("{} up to {}, {} left", name_of(measure),
                                format_level(measure, sum.or_zero(number::peak)),
                                format_level(measure, sum.or_zero(number::left))));
  }
  if (!parts.empty()) notes.push_back("suppressed: " + join(parts, "; "));
}

void note_lagging_frees(const measured_run& run, const reference& against,
                        std::vector<std::string>& notes) {
  if (!is_whole_program(run)) return;
  const std::vector<owner> owners = pair_owners(run.figures, &against.joined);
  std::vector<std::string> lines;
  for (const auto& [measure, values] : run.figures.gauges) {
    for (const trend_ruling& each : rule_on_trends(run, &against, owners, measure)) {
      if (each.what != trend_ruling::kind::lags) continue;
      const std::optional<block_trend>& then = each.at->before.trend;
      lines.push_back(
          fmt::format("{} held {:.0f} at once (baseline {:.0f}, and {:.0f} more allowed)",
                      format_owner(each.at->shown()), each.at->now.trend->most_blocks,
                      then ? then->most_blocks : 0, each.allowed_blocks));
    }
  }
  if (!lines.empty()) notes.push_back("frees lag: " + short_list(lines, 2));
}

// Only debt can be mended. What a rare leak comes to in a step depends on where the windows fall.
bool can_growth_improve(const measured_run& run, const baseline& stored, gauge measure) {
  if (!is_whole_program(run)) return true;
  const bool is_comparable =
      run.figures[measure][number::growth] == 0 || run.figures.steps == stored.figures.steps;
  return is_comparable && std::ranges::count(stored.debt, measure, &debt_entry::measure) > 0;
}

void note_improvements(const measured_run& run, const reference& against,
                       std::vector<std::string>& notes) {
  std::vector<std::string> gains;
  for (const auto& [measure, values] : run.figures.gauges) {
    for (const number which : {number::peak, number::growth, number::left, number::steady}) {
      const figure& before = against.joined.figures[measure][which];
      if (!before || !values[which] || !is_gated(run, measure, which) ||
          (which == number::growth && !can_growth_improve(run, against.joined, measure)))
        continue;
      const double fall = *before - *values[which];
      if (!is_past_tolerance(run, &against, measure, which,
                             fall - spread_of(&against, measure, which)))
        continue;
      gains.push_back(
          fmt::format("{} {} -{}", name_of(measure), name_of(which), format_level(measure, fall)));
    }
  }
  const figure& taken = run.figures.taken_exact[number_at(run.asked.counted_at)];
  if (taken && run.asked.counted && against.exact_gap > 0) {
    const double fall = *against.exact_gap - std::max(0.0, *taken - *run.asked.counted);
    if (fall > tolerance_of(run, &against, gauge::allocated, number_at(run.asked.counted_at)))
      gains.push_back("drift -" + format_bytes(fall));
  }
  if (!gains.empty())
    notes.push_back("improved (" + short_list(gains) +
                    "): the baseline can be tightened with update");
}

void note_other_padding(const measured_run& run, const measurement& stored,
                        std::vector<std::string>& notes) {
  const padding_change change = padding_change_between(run.figures, stored);
  const std::optional<gauge> tensors = gauge_of_tensors(stored, run.runs_python);
  if (change.names.empty() || !tensors || !has_default_policy(run, *tensors)) return;
  notes.push_back(fmt::format(
      "torch.compile's timing chose another padding than in the baseline for {}, so the peak may "
      "differ by {} more. TORCHINDUCTOR_SHAPE_PADDING=0 turns padding off",
      short_list(change.names, 2), format_bytes(change.bytes)));
}

// Empty unless it is one that an update stores without a word of debt.
std::string describe_pile(const block_group& group) {
  const block_trend& trend = *group.trend;
  const std::string most = format_level(group.measure, group.bytes.or_zero(number::peak));
  if (trend.kind == trend_kind::resized && trend.rise.turns >= often) {
    return fmt::format(
        "grows: {} makes its blocks anew ever larger, up to {}, and is gated on that rate",
        format_owner(group), most);
  }
  if (trend.kind == trend_kind::cache) {
    return fmt::format(
        "cache: {} fills a library's cache of {}, to {}, whose cost is gated in measured",
        format_owner(group), name_of(group.measure), most);
  }
  if (trend.kind != trend_kind::held || trend.is_given_back || trend.is_a_cache) return "";
  return fmt::format("holds: {} piles up {}, and is gated on that many", format_owner(group),
                     counts_bytes(group.measure)
                         ? fmt::format("{:.0f} blocks, {}", trend.most_blocks, most)
                         : fmt::format("{} {}", most, name_of(group.measure)));
}

}  // namespace

std::vector<std::string> observations_on(const measured_run& whole_run, const reference* stored,
                                         const std::vector<finding>& findings) {
  const gated_figures gated(whole_run, stored);
  const measured_run& run = gated.run();
  const reference* against = gated.against();
  std::vector<std::string> notes;
  note_late_allocations(run, against, notes);
  note_suppressed(run.figures, notes);
  if (against == nullptr || run.asked.expected) return notes;
  note_other_padding(run, against->joined.figures, notes);
  note_lagging_frees(run, *against, notes);
  // A run that leaks may still hold less so far.
  const bool leaks = std::ranges::count(findings, check::growth, &finding::raised) > 0;
  if (!leaks && argument_changes(against->joined, run).empty())
    note_improvements(run, *against, notes);
  const auto added = ranges_only_in(run.figures, against->joined.figures);
  const auto gone = ranges_only_in(against->joined.figures, run.figures);
  if (!added.empty()) notes.push_back("new ranges: " + short_list(added));
  if (!gone.empty())
    notes.push_back((added.empty() ? "ranges gone: " : "ranges gone or renamed: ") +
                    short_list(gone));
  return notes;
}

std::vector<std::string> describe_stored_piles(const measurement& figures) {
  constexpr std::size_t shown_of_each_kind = 3;
  std::vector<const block_group*> groups;
  for (const block_group& group : figures.blocks) {
    const bool is_seen_into = group.role == block_role::pool && figures.net;
    if (group.trend && !group.suppressed && !is_seen_into) groups.push_back(&group);
  }
  std::ranges::stable_sort(groups, std::greater{},
                           [](const block_group* group) { return group->trend->rise.bytes; });
  std::map<trend_kind, std::size_t> shown;
  std::vector<std::string> lines;
  for (const block_group* group : groups) {
    const std::string text = describe_pile(*group);
    if (!text.empty() && ++shown[group->trend->kind] <= shown_of_each_kind)
      lines.push_back(text + (group->site.text.empty() ? "" : "   " + group->site.text));
  }
  return lines;
}

std::string software_changes(const software& before, const software& now) {
  std::vector<std::string> changes;
  const auto compare = [&](const char* what, const std::string& then, const std::string& current) {
    if (then != current) changes.push_back(fmt::format("{} {} -> {}", what, then, current));
  };
  compare("driver", before.driver, now.driver);
  // A program's toolkit may be known only by its major number, or not at all.
  const auto may_be = [](const std::string& vague, const std::string& exact) {
    return vague == unknown_toolkit || exact.starts_with(vague + ".");
  };
  if (!may_be(before.toolkit, now.toolkit) && !may_be(now.toolkit, before.toolkit))
    compare("toolkit", before.toolkit, now.toolkit);
  compare("module loading", before.module_loading, now.module_loading);
  return join(changes, ", ");
}

}  // namespace vramledger
