// Puts the rulings on a program's lines into words: one finding for each range and kind.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "gate/comparison.hpp"
#include "gate/trend_rules.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

using ruling_kind = trend_ruling::kind;

// Bytes for each turn in which the line grows.
double rate_of(const std::optional<block_trend>& trend) {
  if (!trend || trend->kind == trend_kind::level) return 0;
  const lasting_rise& rise = trend->rise;
  if (rise.blocks == 0) return rise.turns > 0 ? rise.bytes / rise.turns : 0;
  const double blocks_in_a_turn = std::round(rise.blocks / std::max(rise.turns, 1.0));
  return rise.bytes / rise.blocks * std::max(blocks_in_a_turn, 1.0);
}

// Of the lines that the owner stands for, those with the gravest trend.
void add_suspects(const owner& each, ruling_kind what, culprit& into) {
  const auto weight_of = [&](const block_group* line) {
    const block_trend trend = line->trend.value_or(block_trend{});
    return what == ruling_kind::holds_more ? std::pair(trend_kind::level, trend.most_blocks)
                                           : std::pair(trend.kind, trend.rise.bytes);
  };
  std::vector<const block_group*> lines = each.lines;
  std::ranges::stable_sort(lines, std::greater{}, weight_of);
  if (into.suspects.empty()) into.cause = cause_of(*lines.front());
  for (const block_group* line : lines) {
    if ((line != lines.front() && !is_a_leak(line->trend)) || into.suspects.size() == most_suspects)
      break;
    const number shown = what == ruling_kind::leaks ? number::growth : number::peak;
    into.suspects.push_back(
        {line->range, line->name, line->place, holdings_of(*line, shown), line->site});
  }
}

finding finding_on_blocks(gauge measure, const owner& first, culprit grown) {
  grown.value = first.now.trend->most_blocks;
  grown.before = first.before.trend ? first.before.trend->most_blocks : 0;
  const std::string held = counts_bytes(measure)
                               ? fmt::format("{:.0f} blocks, {}", grown.value,
                                             format_bytes(first.now.bytes.or_zero(number::peak)))
                               : fmt::format("{:.0f}", grown.value);
  const std::string before = counts_bytes(measure) ? count_of(std::llround(grown.before), "block")
                                                   : fmt::format("{:.0f}", grown.before);
  finding found = finding_for(
      check::growth, measure, grown, first.now.bytes.or_zero(number::peak),
      first.before.bytes.or_zero(number::peak),
      fmt::format("{} piles up at one line, to {} (baseline {})", name_of(measure), held, before));
  found.is_debt = false;
  return found;
}

finding finding_on_rate(const comparison& with, gauge measure,
                        std::span<const trend_ruling> rulings, culprit grown, bool is_alone) {
  const owner& first = *rulings.front().at;
  const bool is_per_step = first.now.bytes[number::growth] > 0;
  for (const trend_ruling& each : rulings) {
    const holdings& before = each.at->before;
    const bool has_grown = !before.trend || before.trend->kind >= trend_kind::cache;
    grown.value +=
        is_per_step ? each.at->now.bytes.or_zero(number::growth) : rate_of(each.at->now.trend);
    if (has_grown)
      grown.before += is_per_step ? before.bytes.or_zero(number::growth) : rate_of(before.trend);
  }
  const lasting_rise& rise = first.now.trend->rise;
  const bool grows_in_each_turn = rise.blocks == 0 || 2 * rise.blocks > rise.turns;
  const growth_unit by_turns = grows_in_each_turn ? growth_unit{"at each call", "calls"}
                                                  : growth_unit{"at a time", "such blocks"};
  finding found = growth_finding(with, measure, grown, is_per_step ? per_step : by_turns, is_alone);
  if (rulings.front().what == ruling_kind::resizes_faster) {
    found.is_debt = false;
    found.hint = "no block is lost: this line makes its blocks anew, ever larger";
  } else if (!is_per_step && !grows_in_each_turn) {
    found.hint = fmt::format("it keeps {:.0f} of the {:.0f} that it makes meanwhile", rise.blocks,
                             rise.blocks_made);
  }
  return found;
}

}  // namespace

void check_trends(comparison& with, gauge measure) {
  std::vector<trend_ruling> rulings =
      rule_on_trends(with.run, with.against, with.culprits.owners(), measure);
  std::erase_if(rulings, [](const trend_ruling& each) { return each.what == ruling_kind::lags; });
  std::ranges::stable_sort(rulings, {}, [](const trend_ruling& each) {
    return std::pair(each.what, -each.at->change_in(number::peak));
  });
  // In the order of their gravest owners.
  std::vector<std::vector<trend_ruling>> groups;
  std::map<std::pair<ruling_kind, std::string_view>, std::size_t> places;
  for (const trend_ruling& each : rulings) {
    const auto [place, is_new] =
        places.try_emplace({each.what, each.at->shown().range}, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(each);
  }
  for (const std::vector<trend_ruling>& group : groups) {
    const trend_ruling& first = group.front();
    culprit grown{.range = first.at->shown().range};
    for (const trend_ruling& each : group) add_suspects(*each.at, each.what, grown);
    with.findings.push_back(
        first.what == ruling_kind::holds_more
            ? finding_on_blocks(measure, *first.at, std::move(grown))
            : finding_on_rate(with, measure, group, std::move(grown), groups.size() == 1));
  }
}

}  // namespace vramledger
