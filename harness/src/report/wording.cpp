#include "report/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/data/job_ranks.hpp"
#include "common/data/program.hpp"
#include "common/known/pools.hpp"
#include "common/support/text.hpp"
#include "gate/baselines/approval.hpp"
#include "gate/checks/workload.hpp"

namespace vramledger {
namespace {

std::string bytes_or_unknown(const figure& value) {
  return value ? format_bytes(*value) : "unknown";
}

// Empty for anything but a pass.
std::string margin_text(const case_result& result) {
  const std::optional<margin>& to_fail = result.judged.to_fail;
  if (!to_fail || result.judged.outcome != verdict::pass) return "";
  const bool varies = to_fail->at_varying_owners > to_fail->anywhere;
  return fmt::format(
      "peak {}; a rise of {} would fail{}; ", format_bytes(to_fail->peak),
      format_bytes(to_fail->anywhere),
      varies ? ", or of " + format_bytes(to_fail->at_varying_owners) + " at the lines that vary"
             : "");
}

// Of the blocks that were allocated in a range. A pool's live blocks stand for its chunks.
double peak_in(const measurement& figures, std::string_view path) {
  const auto range = std::ranges::find(figures.ranges, path, &range_figures::path);
  if (range == figures.ranges.end()) return 0;
  double sum = 0;
  for (const gauge measure : {gauge::allocated, gauge::managed, gauge::pooled})
    sum += figures_of(range->gauges, measure).or_zero(number::peak);
  for (const block_group& group : figures.blocks) {
    if (figures.is_tracked_pool(group) && !group.suppressed && is_within(group.range, path) &&
        is_device_allocation(group.measure))
      sum -= group.bytes.or_zero(number::peak);
  }
  return std::max(sum, figures_of(range->gauges, gauge::pooled).or_zero(number::peak));
}

bool can_be_compared(const case_result& result) {
  return result.judged.judged_by && !result.run.asked.expected && !result.run.cut_short;
}

}  // namespace

std::optional<advice> advice_for(const case_result& result, const update_command& command) {
  if (!result.judged.update_flags || !command) return std::nullopt;
  const char* lead = "To store these figures";
  if (result.judged.outcome == verdict::fail) lead = "If this is intended";
  if (result.judged.outcome == verdict::pass) lead = "To store this GPU's figures";
  return advice{lead, command(result.run, *result.judged.update_flags)};
}

std::string advice_line(const case_result& result, const update_command& command) {
  const std::optional<advice> next = advice_for(result, command);
  return next ? next->lead + ": " + next->command : "";
}

std::string device_text(const device_identity& device) {
  if (device.name.empty()) return "no GPU";
  return device.predicted ? "predicted for " + device.name : device.name;
}

std::string summary_of(const case_result& result) {
  if (result.judged.skipped) return std::string(explain(*result.judged.skipped));
  if (is_without_gpu(result.run)) return "not measured: this rank is meant to use no GPU";
  if (const auto& expected = result.run.asked.expected;
      expected && result.judged.outcome == verdict::pass) {
    return fmt::format("caught the planted {}{}", name_of(expected->raised),
                       expected->range ? " in " + format_range(*expected->range) : "");
  }
  const measurement& now = result.run.figures;
  const number moment =
      now.taken_exact[number_at(result.run.asked.counted_at)] && result.run.asked.counted
          ? number_at(result.run.asked.counted_at)
          : number::peak;
  const auto held = [&](const figures& values) {
    return bytes_or_unknown(moment == number::peak ? values.whole_peak() : values[moment]);
  };
  std::string text = margin_text(result);
  if (result.run.asked.counted) {
    text += "counted " + format_bytes(*result.run.asked.counted);
  } else {
    text += "allocated " + held(now.sets_pools_aside ? now[gauge::allocated] : now.taken_exact);
  }
  if (now[gauge::pooled].known()) text += ", pooled " + held(now[gauge::pooled]);
  text += ", measured " + held(now.taken_measured);
  if (moment == number::peak) {
    text += " at the peak";
  } else if (now.taken_measured.known()) {
    text += ", peak " + bytes_or_unknown(now.taken_measured.whole_peak());
  }
  if (result.run.device.predicted)
    text += is_approximate(result.run) ? " (predicted, approximate)" : " (predicted)";
  if (result.run.sizes && result.run.sizes->fits) text += "; " + describe_fit(*result.run.sizes);
  const std::vector<std::string> coverage = coverage_of(result.run);
  return coverage.empty() ? text : text + " (" + join(coverage, "; ") + ")";
}

std::string describe(const blind_pool& pool) {
  const std::string text =
      fmt::format("blind inside {}'s pool, {:.0f}% of the memory", pool.name, 100 * pool.share);
  if (pool.is_accepted) return text + ", as accepted";
  const std::string_view setting = look_up_pool(pool.name).setting;
  const std::string reason =
      pool.why == blind_reason::not_known ? "" : fmt::format(", because {}", name_of(pool.why));
  return text + reason + ": report its blocks with vramledger_pool_alloc" +
         (setting.empty() ? "" : fmt::format(", or see more with {}", setting));
}

std::vector<std::string> coverage_of(const measured_run& run) {
  std::vector<std::string> parts;
  if (const std::optional<step_kernel>& kernel = run.figures.kernel;
      kernel && kernel->is_the_optimizer) {
    parts.push_back(count_of(run.figures.steps, "step") + " of the optimizer");
  } else if (kernel) {
    parts.push_back(fmt::format("{}, {}by the kernel {}", count_of(run.figures.steps, "step"),
                                kernel->was_found ? "found " : "", kernel->name));
  }
  if (run.is_server && run.figures.taken_exact.known()) {
    parts.push_back(fmt::format("start-up peaks at {}, and the load adds up to {}",
                                format_bytes(peak_in(run.figures, startup_range)),
                                format_bytes(peak_in(run.figures, load_range))));
  }
  for (const blind_pool& pool : run.blind_pools) parts.push_back(describe(pool));
  return parts;
}

std::vector<std::string> describe_pools(const measured_run& run) {
  std::vector<std::string> lines;
  for (const pool_figures& pool : run.figures.pools) {
    if (pool.most_held == 0) continue;
    const bool ran_out = (run.cut_short || !run.death.empty()) && pool.at_refusal;
    const pool_split& split = ran_out ? *pool.at_refusal : pool.at_peak;
    if (pool.at_peak.live == 0) {  // it has no blocks of its own, and only delays frees
      lines.push_back(fmt::format("{}: {} idle at most", pool.name, format_bytes(pool.most_held)));
      continue;
    }
    std::string text = fmt::format("{}: {} live and {} idle {}",
                                   pool.name.empty() ? "the program's own" : pool.name,
                                   format_bytes(split.live), format_bytes(split.idle),
                                   ran_out ? "when the GPU ran out of memory" : "at its peak");
    if (pool.most_held > split.live + split.idle)
      text += fmt::format("; it held {} at most", format_bytes(pool.most_held));
    lines.push_back(std::move(text));
  }
  return lines;
}

std::string device_and_coverage_of(const measured_run& run) {
  std::vector<std::string> parts = coverage_of(run);
  parts.insert(parts.begin(), device_text(run.device));
  return join(parts, "; ");
}

std::ptrdiff_t count_with(verdict outcome, std::span<const case_result> results) {
  return std::ranges::count_if(
      results, [&](const case_result& result) { return result.judged.outcome == outcome; });
}

std::string tally_of(std::span<const case_result> results) {
  const auto count = [&](verdict outcome) { return count_with(outcome, results); };
  std::string text =
      fmt::format("{} passed, {} failed", count(verdict::pass), count(verdict::fail));
  if (count(verdict::unknown) > 0) text += fmt::format(", {} unknown", count(verdict::unknown));
  if (count(verdict::skip) > 0) text += fmt::format(", {} skipped", count(verdict::skip));
  return text;
}

std::vector<std::string> reasons_for_unknown(const case_result& result) {
  std::vector<std::string> reasons = result.run.faults;
  const bool is_a_finding =
      std::ranges::count(result.judged.findings, check::refused, &finding::raised) > 0;
  if (const auto& refused = result.run.figures.refused;
      result.run.cut_short && refused && refused->site.has_line() && !is_a_finding) {
    reasons.push_back(join_present(
        {"the request came from " + format_line(refused->site.own), refused->site.text}, "   "));
  }
  reasons.insert(reasons.end(), result.judged.problems.begin(), result.judged.problems.end());
  return reasons;
}

std::vector<std::string> notes_on_sizes(const measured_run& run) {
  std::vector<std::string> remarks;
  if (is_approximate(run))
    remarks.push_back("the figures are approximate: " + run.sizes->why_approximate);
  if (run.sizes && run.sizes->pool_allowance > 0) {
    remarks.push_back(fmt::format(
        "the pool is taken to hold {:g}% more than its live blocks (\"pool_allowance\")",
        100 * run.sizes->pool_allowance));
  }
  if (run.sizes && run.sizes->fits && !run.sizes->curves.empty() &&
      !run.sizes->curves.front().remark.empty())
    remarks.push_back(run.sizes->curves.front().remark);
  return remarks;
}

std::vector<std::string> notes_of(const case_result& result) {
  std::vector<std::string> remarks = notes_on_sizes(result.run);
  if (result.judged.judged_by && !result.run.asked.expected) {
    for (const debt_entry& debt : result.judged.judged_by->debt)
      remarks.push_back("debt: " + describe(debt));
  }
  remarks.insert(remarks.end(), result.judged.notes.begin(), result.judged.notes.end());
  return remarks;
}

std::vector<change> changes_of(const case_result& result) {
  if (!can_be_compared(result)) return {};
  return changes_between(*result.judged.judged_by, baseline_of(result.run));
}

size_changes size_changes_of(const case_result& result) {
  if (!can_be_compared(result)) return {};
  return size_changes_between(result.judged.judged_by->sizes, result.run.sizes);
}

std::vector<finding> findings_except_fits(const case_result& result) {
  std::vector<finding> findings = result.judged.findings;
  if (can_be_compared(result))
    std::erase_if(findings, [](const finding& each) { return each.raised == check::fits; });
  return findings;
}

std::vector<owner_change> owner_changes_of(const case_result& result) {
  if (!can_be_compared(result) || !workload_changes(*result.judged.judged_by, result.run).empty())
    return {};
  return changes_by_owner(result.run, *result.judged.judged_by);
}

std::string format_change(const owner_change& change) {
  return fmt::format(
      "{} {}{}", change.bytes > 0 ? '+' : '-', format_bytes(std::abs(change.bytes)),
      change.measure == gauge::allocated ? "" : fmt::format(" {}", name_of(change.measure)));
}

std::string join_present(std::vector<std::string> parts, std::string_view separator) {
  std::erase(parts, "");
  return join(parts, separator);
}

suspect_parts parts_of(const suspect& named) {
  const call_site& site = named.site;
  const bool is_of_a_program = !site.stack.empty() || !site.text.empty();
  suspect_parts parts{.range = is_of_a_program ? named.range : format_range(named.range),
                      .name = named.name,
                      .text = site.text,
                      .place = named.place,
                      .keeper = site.kept_by.empty() ? "" : "kept by " + site.kept_by};
  if (!site.has_line()) {
    // A block with no line is named for its library, which its place names too. Show that once.
    if (named.place.ends_with(" " + named.name)) parts.name.clear();
    return parts;
  }
  parts.line = format_line(site.own);
  if (named.name == site.own.function) parts.name.clear();
  parts.place = "(in " + site.own.function;
  if (!site.via.empty()) parts.place += ", via " + site.via;
  if (!site.caller.file.empty()) parts.place += ", from " + format_line(site.caller);
  parts.place += site.may_be_stale ? "; the file is newer than the program)" : ")";
  return parts;
}

suspect as_suspect(const block_group& group, std::string detail) {
  return {.range = group.range,
          .name = group.name,
          .place = group.place,
          .detail = std::move(detail),
          .site = group.site};
}

std::string describe(const stack_line& frame) {
  const std::string where =
      frame.file.empty() ? frame.module : fmt::format("{}:{}", frame.file, frame.line);
  return frame.function.empty() ? where : frame.function + "  " + where;
}

std::vector<const block_group*> groups_left(const measurement& figures) {
  const auto bytes_left = [](const block_group* group) {
    return group->bytes.or_zero(number::left);
  };
  std::vector<const block_group*> groups;
  for (const block_group& group : figures.blocks) {
    if (counts_bytes(group.measure) && is_exact(group.measure) && !figures.is_tracked_pool(group) &&
        bytes_left(&group) > 0)
      groups.push_back(&group);
  }
  std::ranges::stable_sort(groups, std::greater{}, bytes_left);
  return groups;
}

std::vector<const case_result*> worst_first(std::span<const case_result> results) {
  std::vector<const case_result*> sorted;
  for (const case_result& result : results) sorted.push_back(&result);
  std::ranges::stable_sort(sorted, std::greater{},
                           [](const case_result* result) { return result->judged.outcome; });
  return sorted;
}

std::string escape_markup(std::string_view text) {
  std::string escaped;
  const std::string shown = printable(text);
  for (std::size_t index = 0; index < shown.size(); ++index) {
    const std::string_view next = std::string_view(shown).substr(index, 3);
    if (next == "\ufffe" || next == "\uffff") {
      escaped += "\ufffd";
      index += 2;
      continue;
    }
    switch (shown[index]) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += shown[index];
    }
  }
  return escaped;
}

}  // namespace vramledger
