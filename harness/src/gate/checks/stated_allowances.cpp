#include "gate/checks/stated_allowances.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/support/text.hpp"

namespace vramledger {
namespace {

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

// The least that is more than `bytes`, and has at most three digits.
double next_round_size(double bytes) {
  double unit = 1;
  while (bytes >= 1024 * unit) unit *= 1024;
  const double step =
      unit == 1 || bytes >= 100 * unit ? unit : unit / (bytes >= 10 * unit ? 10 : 100);
  return std::ceil((std::floor(bytes / step) + 1) * step);
}

}  // namespace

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
