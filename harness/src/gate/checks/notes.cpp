#include "gate/checks/notes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/support/text.hpp"
#include "gate/checks/row_writers.hpp"
#include "gate/checks/workload.hpp"

namespace vramledger {
namespace {

void note_late_allocations(const table& compared, std::vector<std::string>& notes) {
  for (const auto& [measure, values] : compared.now.gauges) {
    const double noise =
        compared.tolerance(measure) +
        (compared.has_allowances(measure) && counts_bytes(measure) ? steady_timing : 0);
    if (!compared.is_gated(measure, number::peak) || values.late_rise <= noise) continue;
    if (measure == gauge::measured && compared.now[gauge::allocated].late_rise > 0) continue;
    std::vector<std::string> sources;
    for (const owner& each : compared.owners) {
      if (each.shown().measure == measure && each.now.bytes.late_rise > 0)
        sources.push_back(format_owner(each.shown()));
    }
    notes.push_back(fmt::format("late allocation: {} rises once after the warm-up, by {}{}",
                                name_of(measure), format_level(measure, values.late_rise),
                                sources.empty() ? "" : " (" + short_list(sources) + ")"));
  }
}

std::string figure_name_of(const row& line) {
  constexpr auto names =
      spellings("", "growth", "growth", "blocks", "drift", "idle", "context", "job");
  return std::string(line.what == row::kind::plain ? name_of(line.which)
                                                   : names[static_cast<std::size_t>(line.what)]);
}

// Owners' allowances explain a rise first, and the figure's own the rest.
std::vector<stated_allowance> stated_allowances_of(const row& line) {
  std::vector<allowance> all = line.allowances;
  std::ranges::stable_sort(all, {}, [](const allowance& each) { return each.owner.empty(); });
  double rest = line.now - line.stored;
  std::vector<stated_allowance> stated;
  for (const allowance& each : all) {
    const double used = std::clamp(rest, 0.0, each.granted);
    rest -= used;
    if (each.size > 0)
      stated.push_back({each, line.measure, figure_name_of(line), line.range, used});
  }
  return stated;
}

std::string_view explain(reason why) {
  constexpr auto texts = spellings(
      "the timing of frees", "frees that lag", "sizes that follow the input", "a pool's rounding",
      "a compiler's tuning", "torch.compile's choice of another padding", "a pool's history",
      "the rate at which it grew in the baseline", "another count of steps", "the spread of --runs",
      "the tolerance");
  static_assert(texts.size() == names_of(reason{}).size());
  return texts[static_cast<std::size_t>(why)];
}

// For each reason, the figure of which it hid most, if that is more than 1%.
void note_what_allowances_hid(const table& compared, std::vector<std::string>& notes) {
  std::map<reason, std::pair<double, std::string>> largest;
  for (const row& line : compared.rows) {
    const bool is_aside = line.at != nullptr && line.which != number::growth &&
                          (line.what == row::kind::idle || is_set_aside(line.at->shown().role));
    const double whole =
        is_aside ? compared.now[line.measure].whole_peak().value_or(0) : line.stored;
    if (!line.is_gated || line.fails() || line.now <= line.stored) continue;
    std::map<reason, std::pair<double, std::vector<std::string>>> by_reason;
    for (const stated_allowance& each : stated_allowances_of(line)) {
      by_reason[each.given.why].first += each.used;
      if (each.used > 0 && !each.given.owner.empty())
        by_reason[each.given.why].second.push_back(each.given.owner);
    }
    for (const auto& [why, hidden] : by_reason) {
      const auto& [amount, owners] = hidden;
      const bool is_a_granule =
          !is_exact(line.measure) && amount * line.span <= least_measured_tolerance;
      if (amount <= whole / 100 || amount <= largest[why].first || is_a_granule) continue;
      const bool counts_blocks = line.what == row::kind::blocks;
      const std::string subject =
          line.what == row::kind::idle
              ? "idle memory"
              : fmt::format("{} {}", name_of(line.measure), figure_name_of(line));
      largest[why] = {
          amount,
          fmt::format(
              "allowed: {}{} +{}, for {}{}", subject, line.range.empty() ? "" : " in " + line.range,
              counts_blocks ? fmt::format("{:.0f}", amount) : format_level(line.measure, amount),
              explain(why), owners.empty() ? "" : " (" + short_list(owners, 2) + ")")};
    }
  }
  for (const auto& [why, note] : largest) {
    if (!note.second.empty()) notes.push_back(note.second);
  }
}

// Only debt can be mended. What a rare leak comes to in a step depends on where the windows fall.
bool can_growth_improve(const table& compared, const row& growth) {
  const bool is_comparable = growth.now == 0 || compared.now.steps == compared.then->steps;
  return !compared.rules.has_allowances ||
         (is_comparable && std::ranges::count(compared.against->joined.debt, growth.measure,
                                              &debt_entry::measure) > 0);
}

void note_improvements(const table& compared, std::vector<std::string>& notes) {
  std::vector<std::string> gains;
  for (const auto& [measure, values] : compared.now.gauges) {
    for (const number which : {number::peak, number::growth, number::left, number::steady}) {
      const row* total = compared.total(measure, which);
      if (total == nullptr || !total->has_fallen() ||
          (which == number::growth && !can_growth_improve(compared, *total)))
        continue;
      gains.push_back(fmt::format("{} {} -{}", name_of(measure), name_of(which),
                                  format_level(measure, total->stored - total->now)));
    }
  }
  for (const row& gap : compared.rows) {
    if (gap.what == row::kind::drift && is_exact(gap.measure) && gap.stored > 0 && gap.has_fallen())
      gains.push_back("drift -" + format_bytes(gap.stored - std::max(gap.now, 0.0)));
  }
  if (!gains.empty())
    notes.push_back("improved (" + short_list(gains) +
                    "): the baseline can be tightened with update");
}

void note_other_padding(const table& compared, std::vector<std::string>& notes) {
  const padding_change change = padding_change_between(compared.now, *compared.then);
  if (change.names.empty() || !compared.has_allowances(gauge::pooled)) return;
  notes.push_back(fmt::format(
      "torch.compile's timing chose another padding than in the baseline for {}, so the peak may "
      "differ by {} more. TORCHINDUCTOR_SHAPE_PADDING=0 turns padding off",
      short_list(change.names, 2), format_bytes(change.bytes)));
}

void note_what_has_no_baseline(const table& compared, std::vector<std::string>& notes) {
  if (compared.then->lacks(missing_fact::block_counts) && compared.rules.has_allowances)
    notes.emplace_back(
        "the baseline has no counts of blocks, so a short pile is gated only after the next "
        "update");
  std::vector<std::string> names;
  bool lacks_steady = false;
  for (const auto& [measure, values] : compared.now.gauges) {
    if (!is_exact(measure) || values[number::peak] == 0 ||
        !compared.is_gated(measure, number::peak))
      continue;
    const figures& before = (*compared.then)[measure];
    if (!compared.stored(measure, number::peak)) names.emplace_back(name_of(measure));
    lacks_steady |= counts_bytes(measure) && values[number::steady] && before.known() &&
                    !before[number::steady];
  }
  if (!names.empty())
    notes.push_back("the baseline has no figures for " + join(names, ", ") +
                    ", so only their growth is gated until the next update");
  if (lacks_steady) {
    notes.emplace_back(
        compared.then->steps == 0
            ? "the baseline has no steps, so steady is gated after the next update"
            : "the baseline is older than steady, which is gated after the next update");
  }
}

// The least that is more than `bytes`, and has at most three digits.
double next_round_size(double bytes) {
  double unit = 1;
  while (bytes >= 1024 * unit) unit *= 1024;
  const double step =
      unit == 1 || bytes >= 100 * unit ? unit : unit / (bytes >= 10 * unit ? 10 : 100);
  return std::ceil((std::floor(bytes / step) + 1) * step);
}

}  // namespace

std::vector<std::string> notes_on(const table& compared, const std::vector<finding>& findings) {
  std::vector<std::string> notes;
  note_late_allocations(compared, notes);
  if (compared.then == nullptr || compared.run.asked.expected) return notes;
  note_other_padding(compared, notes);
  if (findings.empty()) note_what_allowances_hid(compared, notes);
  // A run that leaks, or did less of its work, may still hold less so far.
  const bool is_no_gain = std::ranges::any_of(
      findings, [](const finding& each) { return each.raised <= check::growth; });
  if (!is_no_gain && argument_changes(compared.against->joined, compared.run).empty())
    note_improvements(compared, notes);
  const auto added = ranges_only_in(compared.now, *compared.then);
  const auto gone = ranges_only_in(*compared.then, compared.now);
  if (!added.empty()) notes.push_back("new ranges: " + short_list(added));
  if (!gone.empty())
    notes.push_back((added.empty() ? "ranges gone: " : "ranges gone or renamed: ") +
                    short_list(gone));
  note_what_has_no_baseline(compared, notes);
  return notes;
}

std::vector<stated_allowance> allowances_in(const table& compared) {
  std::vector<stated_allowance> all;
  for (const row& line : compared.rows) {
    if (!line.is_gated) continue;
    const bool is_stated =
        (line.is_of_the_run() || line.what == row::kind::idle) && (line.now > 0 || line.stored > 0);
    for (stated_allowance& each : stated_allowances_of(line)) {
      if (is_stated || each.used > 0) all.push_back(std::move(each));
    }
  }
  return all;
}

std::optional<margin> margin_in(const table& compared) {
  std::optional<margin> widest;
  for (const gauge measure : {gauge::allocated, gauge::managed, gauge::pooled}) {
    const bool is_unused = compared.now[measure].or_zero(number::peak) == 0 &&
                           compared.now.taken_exact[number::peak] > 0;
    for (const number which : {number::peak, number::steady, number::step_peak}) {
      const row* total = compared.total(measure, which);
      if (total == nullptr || !total->is_gated || is_unused) continue;
      // Beside a new array, the peak of the steps loses most of what its owners were granted.
      if (which == number::step_peak &&
          !std::ranges::all_of(total->allowances,
                               [](const allowance& each) { return each.owner.empty(); }))
        continue;
      double unused = 0;
      for (const allowance& each : total->allowances) unused += each.size - each.granted;
      const double room = std::max(total->limit() - total->now, 0.0);
      if (!widest) widest = {compared.now.taken_exact.or_zero(number::peak)};
      widest->anywhere = std::max(widest->anywhere, next_round_size(room));
      if (which == number::peak)
        widest->at_varying_owners =
            std::max(widest->at_varying_owners, next_round_size(room + unused));
    }
  }
  return widest;
}

}  // namespace vramledger
