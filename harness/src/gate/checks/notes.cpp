#include "gate/checks/notes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/support/text.hpp"
#include "gate/checks/blind_pools.hpp"
#include "gate/checks/stated_allowances.hpp"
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
      if (each.shown().measure != measure || each.now.bytes.late_rise <= 0) continue;
      const blind_pool* pool = blind_pool_of(each.shown(), compared.run);
      const std::string source = pool != nullptr ? title_of(*pool) : format_owner(each.shown());
      if (pool == nullptr || std::ranges::count(sources, source) == 0) sources.push_back(source);
    }
    notes.push_back(fmt::format("late allocation: {} rises once after the warm-up, by {}{}",
                                name_of(measure), format_level(measure, values.late_rise),
                                sources.empty() ? "" : " (" + short_list(sources) + ")"));
  }
}

// A program's growth improves only when a debt is fixed. A rare leak's bytes for each step depend
// on where the windows fall, so runs of different lengths cannot be compared.
bool can_growth_improve(const table& compared, const row& growth) {
  const bool is_comparable = growth.now == 0 || compared.now.steps == compared.stored->steps;
  return !compared.rules.has_allowances ||
         (is_comparable && std::ranges::count(compared.against->whole.debt, growth.measure,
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
  for (const row& drift : compared.rows) {
    if (drift.what == row::kind::drift && is_exact(drift.measure) && drift.stored > 0 &&
        drift.has_fallen())
      gains.push_back("drift -" + format_bytes(drift.stored - std::max(drift.now, 0.0)));
  }
  if (!gains.empty())
    notes.push_back("improved (" + short_list(gains) +
                    "): the baseline can be tightened with update");
}

void note_other_padding(const table& compared, std::vector<std::string>& notes) {
  const padding_change change = padding_change_between(compared.now, *compared.stored);
  if (change.names.empty() || !compared.has_allowances(gauge::pooled)) return;
  notes.push_back(fmt::format(
      "torch.compile's timing chose another padding than in the baseline for {}, so the peak may "
      "differ by {} more. TORCHINDUCTOR_SHAPE_PADDING=0 turns padding off",
      short_list(change.names, 2), format_bytes(change.bytes)));
}

// What the rest of the program gains, such a cache loses.
void note_elastic_change(const table& compared, std::vector<std::string>& notes) {
  const figure& now = compared.now.elastic;
  const figure& stored = compared.stored->elastic;
  if (!now || !stored || now == stored) return;
  const double change = *now - *stored;
  notes.push_back(fmt::format(
      "the elastic cache {} from {} to {} ({}{}, {:+.1f}%)", change < 0 ? "fell" : "rose",
      format_bytes(*stored), format_bytes(*now), change < 0 ? '-' : '+',
      format_bytes(std::abs(change)), 100 * change / std::max(*stored, 1.0)));
}

void note_what_has_no_baseline(const table& compared, std::vector<std::string>& notes) {
  if (compared.stored->lacks(missing_fact::block_counts) && compared.rules.has_allowances)
    notes.emplace_back(
        "the baseline has no counts of blocks, so a short pile is gated only after the next "
        "update");
  std::vector<std::string> names;
  bool lacks_steady = false;
  for (const auto& [measure, values] : compared.now.gauges) {
    if (!is_exact(measure) || values[number::peak] == 0 ||
        !compared.is_gated(measure, number::peak))
      continue;
    const figures& in_baseline = (*compared.stored)[measure];
    if (!compared.stored_total(measure, number::peak)) names.emplace_back(name_of(measure));
    lacks_steady |= counts_bytes(measure) && values[number::steady] && in_baseline.known() &&
                    !in_baseline[number::steady];
  }
  if (!names.empty())
    notes.push_back("the baseline has no figures for " + join(names, ", ") +
                    ", so only their growth is gated until the next update");
  if (lacks_steady) {
    notes.emplace_back(
        compared.stored->steps == 0
            ? "the baseline has no steps, so steady is gated after the next update"
            : "the baseline is older than steady, which is gated after the next update");
  }
}

}  // namespace

std::vector<std::string> notes_on(const table& compared, const std::vector<finding>& findings) {
  std::vector<std::string> notes;
  notes.reserve(compared.risen_blind_pools.size());
  for (const std::string_view pool : compared.risen_blind_pools)
    notes.push_back(note_on_rise_of(pool));
  note_late_allocations(compared, notes);
  if (compared.stored == nullptr || compared.run.asked.expected) return notes;
  note_elastic_change(compared, notes);
  note_other_padding(compared, notes);
  if (findings.empty()) note_what_allowances_hid(compared, notes);
  // A run that leaks, or did less of its work, may hold less only because it ended early.
  const bool may_hide_a_rise = std::ranges::any_of(
      findings, [](const finding& each) { return each.raised <= check::growth; });
  if (!may_hide_a_rise && argument_changes(compared.against->whole, compared.run).empty())
    note_improvements(compared, notes);
  const auto added = ranges_only_in(compared.now, *compared.stored);
  const auto gone = ranges_only_in(*compared.stored, compared.now);
  if (!added.empty()) notes.push_back("new ranges: " + short_list(added));
  if (!gone.empty())
    notes.push_back((added.empty() ? "ranges gone: " : "ranges gone or renamed: ") +
                    short_list(gone));
  note_what_has_no_baseline(compared, notes);
  return notes;
}

}  // namespace vramledger
