#include "gate/checks/stated_allowances.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/support/text.hpp"

namespace vramledger {
namespace {

std::string figure_name_of(const row& checked) {
  constexpr auto names = spellings("", "growth", "growth", "blocks", "drift", "idle", "context",
                                   "job", "largest_block");
  return std::string(checked.what == row::kind::plain
                         ? name_of(checked.which)
                         : names[static_cast<std::size_t>(checked.what)]);
}

// Divides a row's rise among its allowances: first the owners', and then the figure's own.
std::vector<stated_allowance> stated_allowances_of(const row& checked) {
  std::vector<allowance> all = checked.allowances;
  std::ranges::stable_sort(all, {}, [](const allowance& each) { return each.owner.empty(); });
  double rest = checked.now - checked.stored;
  std::vector<stated_allowance> stated;
  for (const allowance& each : all) {
    const double used = std::clamp(rest, 0.0, each.granted);
    rest -= used;
    if (each.size > 0)
      stated.push_back({.given = each,
                        .measure = checked.measure,
                        .figure_name = figure_name_of(checked),
                        .range = checked.range,
                        .used = used});
  }
  return stated;
}

std::string_view explain(reason why) {
  constexpr auto texts =
      spellings("the timing of frees", "frees that lag", "sizes that follow the input",
                "threads that overlap", "a pool's rounding", "a compiler's tuning",
                "torch.compile's choice of another padding", "memory that a pool keeps for reuse",
                "the rate at which it grew in the baseline", "another count of steps",
                "the spread of --runs", "the tolerance");
  static_assert(texts.size() == names_of(reason{}).size());
  return texts[static_cast<std::size_t>(why)];
}

// The smallest size above `bytes` that prints with three digits: 257 KiB for 256 KiB.
double next_round_size(double bytes) {
  double unit = 1;
  while (bytes >= 1024 * unit) unit *= 1024;
  const double step =
      unit == 1 || bytes >= 100 * unit ? unit : unit / (bytes >= 10 * unit ? 10 : 100);
  return std::ceil((std::floor(bytes / step) + 1) * step);
}

}  // namespace

void note_what_allowances_hid(const table& compared, std::vector<std::string>& notes) {
  struct reason_note {
    double amount = 0;
    std::string text;
  };
  struct hidden_rise {
    double amount = 0;
    std::vector<std::string> owners;
  };
  std::map<reason, reason_note> largest;
  for (const row& checked : compared.rows) {
    const bool is_aside =
        checked.of_owner != nullptr && checked.which != number::growth &&
        (checked.what == row::kind::idle || is_set_aside(checked.of_owner->shown().role));
    const double whole =
        is_aside ? compared.now[checked.measure].whole_peak().value_or(0) : checked.stored;
    if (!checked.is_gated || checked.fails() || checked.now <= checked.stored) continue;
    std::map<reason, hidden_rise> by_reason;
    for (const stated_allowance& each : stated_allowances_of(checked)) {
      by_reason[each.given.why].amount += each.used;
      if (each.used > 0 && !each.given.owner.empty())
        by_reason[each.given.why].owners.push_back(each.given.owner);
    }
    for (const auto& [why, hidden] : by_reason) {
      const auto& [amount, owners] = hidden;
      const bool is_a_granule =
          !is_exact(checked.measure) && amount * checked.span <= least_measured_tolerance;
      if (amount <= whole / 100 || amount <= largest[why].amount || is_a_granule) continue;
      const bool counts_blocks = checked.what == row::kind::blocks;
      const std::string subject =
          checked.what == row::kind::idle
              ? "idle memory"
              : fmt::format("{} {}", name_of(checked.measure), figure_name_of(checked));
      largest[why] = {
          amount,
          fmt::format(
              "allowed: {}{} +{}, for {}{}", subject,
              checked.range.empty() ? "" : " in " + checked.range,
              counts_blocks ? fmt::format("{:.0f}", amount) : format_level(checked.measure, amount),
              explain(why), owners.empty() ? "" : " (" + short_list(owners, 2) + ")")};
    }
  }
  for (const auto& [why, note] : largest) {
    if (!note.text.empty()) notes.push_back(note.text);
  }
}

std::vector<stated_allowance> allowances_in(const table& compared) {
  std::vector<stated_allowance> all;
  for (const row& checked : compared.rows) {
    if (!checked.is_gated) continue;
    const bool is_stated = (checked.is_of_whole_run() || checked.what == row::kind::idle) &&
                           (checked.now > 0 || checked.stored > 0);
    for (stated_allowance& each : stated_allowances_of(checked)) {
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
      // A new array would cancel most of the owners' allowances on the peak of the steps, so that
      // row's limit would overstate the margin.
      if (which == number::step_peak &&
          !std::ranges::all_of(total->allowances,
                               [](const allowance& each) { return each.owner.empty(); }))
        continue;
      double unused = 0;
      for (const allowance& each : total->allowances) unused += each.size - each.granted;
      const double until_limit = std::max(total->limit() - total->now, 0.0);
      if (!widest) widest = {.peak = compared.now.taken_exact.or_zero(number::peak)};
      widest->anywhere = std::max(widest->anywhere, next_round_size(until_limit));
      if (which == number::peak)
        widest->at_varying_owners =
            std::max(widest->at_varying_owners, next_round_size(until_limit + unused));
    }
  }
  return widest;
}

}  // namespace vramledger
