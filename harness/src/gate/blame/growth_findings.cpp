#include "gate/blame/growth_findings.hpp"

#include <fmt/core.h>

#include <cmath>
#include <span>

#include "common/support/text.hpp"
#include "gate/checks/row_writers.hpp"

namespace vramledger {
namespace {

// The driver and PyTorch both give a block a multiple of this.
constexpr double least_block = 512;

// What a growth is counted by.
struct growth_unit {
  bool operator==(const growth_unit&) const = default;

  std::string each = "a step";
  std::string plural = "steps";
};

std::string about(double count) {
  if (count >= 1e9) return fmt::format("{:.1f} billion", count / 1e9);
  if (count >= 1e7) return fmt::format("{:.0f} million", count / 1e6);
  return count >= 1e6 ? fmt::format("{:.1f} million", count / 1e6) : fmt::format("{:.0f}", count);
}

// What the card loses in a step besides the bytes that were asked for: their rounding, and what the
// driver keeps for objects. `measured` moves in whole granules, so a small difference tells
// nothing.
double loss_beyond_allocated(const measurement& now, gauge leaked) {
  const double loss =
      now[gauge::measured].or_zero(number::growth) - now[gauge::allocated].or_zero(number::growth);
  const bool can_cause_it = leaked == gauge::allocated || !counts_bytes(leaked);
  return can_cause_it && loss * 2 * static_cast<double>(now.window) > least_measured_tolerance
             ? loss
             : 0;
}

// `loses_more` says that what the driver holds besides goes with this leak.
std::string outlook(const table& compared, gauge measure, const culprit& grown,
                    const growth_unit& unit, bool loses_more) {
  const measurement& now = compared.now;
  const bool takes_device_bytes = measure == gauge::allocated || measure == gauge::measured ||
                                  (measure == gauge::pooled && now.sets_pools_aside);
  double loss = takes_device_bytes ? grown.value : 0;
  const double beyond =
      loses_more && unit == growth_unit{} ? loss_beyond_allocated(now, measure) : 0;
  const bool is_of_small_blocks =
      is_exact(measure) && grown.block_bytes > 0 && grown.block_bytes < 16 * least_block;
  const double rounding = is_of_small_blocks ? std::ceil(grown.block_bytes / least_block) *
                                                   least_block / grown.block_bytes
                                             : 1;
  loss = std::max(loss + beyond, loss * rounding);
  if (loss <= 0 || !compared.run.device.capacity) return "";
  const double taken = std::max(now[gauge::measured].or_zero(number::setup),
                                takes_device_bytes ? now[measure].or_zero(number::setup) : 0);
  const double room = *compared.run.device.capacity - now.context.value_or(0) - taken;
  return fmt::format(": the card fills after about {} {}", about(std::max(0.0, room) / loss),
                     unit.plural);
}

finding growth_finding(const table& compared, gauge measure, const culprit& grown,
                       const growth_unit& unit, bool loses_more, std::string_view subject) {
  const bool has_baseline = compared.then != nullptr && (*compared.then)[measure].known();
  finding found = finding_for(
      check::growth, measure, grown, grown.value, grown.before,
      fmt::format("{} grows {} {} ({} {}){}", subject, format_level(measure, grown.value),
                  unit.each, has_baseline ? "baseline" : "limit",
                  format_level(measure, grown.before),
                  outlook(compared, measure, grown, unit, loses_more)));
  found.is_per_call = unit != growth_unit{};
  return found;
}

// Of the lines that the owner stands for, those with the gravest trend.
void add_suspects(const row& failed, culprit& into) {
  const auto weight_of = [&](const block_group* line) {
    const block_trend trend = line->trend.value_or(block_trend{});
    return failed.what == row::kind::blocks ? std::pair(trend_kind::level, trend.most_blocks)
                                            : std::pair(trend.kind, trend.rise.bytes);
  };
  std::vector<const block_group*> lines = failed.at->lines;
  std::ranges::stable_sort(lines, std::greater{}, weight_of);
  if (into.suspects.empty()) {
    into.cause = cause_of(*lines.front());
    into.block_bytes = static_cast<double>(lines.front()->block_bytes);
  }
  for (const block_group* line : lines) {
    if ((line != lines.front() && !is_a_leak(line->trend)) || into.suspects.size() == most_suspects)
      break;
    const number shown = failed.what == row::kind::leak ? number::growth : number::peak;
    into.suspects.push_back(
        {line->range, line->name, line->place, holdings_of(*line, shown), line->site});
  }
}

finding finding_on_blocks(const row& failed, const culprit& grown) {
  const owner& first = *failed.at;
  const std::int64_t before =
      first.before.trend ? std::llround(first.before.trend->most_blocks) : 0;
  const double bytes = first.level_now(number::peak);
  finding found = finding_for(
      check::growth, failed.measure, grown, bytes, first.level_before(number::peak),
      fmt::format("{} piles up at one line, to {:.0f}{}", name_of(failed.measure), failed.now,
                  counts_bytes(failed.measure)
                      ? fmt::format(" blocks, {} (baseline {})", format_bytes(bytes),
                                    count_of(before, "block"))
                      : fmt::format(" (baseline {})", before)));
  found.is_debt = false;
  return found;
}

finding finding_on_rate(const table& compared, std::span<const row* const> failed, culprit grown,
                        bool is_alone) {
  const owner& first = *failed.front()->at;
  const bool is_per_step = first.now.bytes[number::growth] > 0;
  const auto rate_of = [&](const holdings& held) {
    if (held.trend && held.trend->kind == trend_kind::level) return 0.0;
    if (is_per_step || !held.trend) return is_per_step ? held.bytes.or_zero(number::growth) : 0;
    return bytes_in_a_turn(held.trend->rise);
  };
  for (const row* each : failed) {
    const holdings& before = each->at->before;
    grown.value += rate_of(each->at->now);
    if (!before.trend || before.trend->kind >= trend_kind::cache) grown.before += rate_of(before);
  }
  const lasting_rise& rise = first.now.trend->rise;
  const bool grows_in_each_turn = rise.blocks == 0 || 2 * rise.blocks > rise.turns;
  const growth_unit by_turns = grows_in_each_turn ? growth_unit{"at each call", "calls"}
                                                  : growth_unit{"at a time", "such blocks"};
  const gauge measure = failed.front()->measure;
  const bool is_a_pool = first.shown().role == block_role::pool;
  finding found =
      growth_finding(compared, measure, grown, is_per_step ? growth_unit{} : by_turns, is_alone,
                     is_a_pool ? pool_title(first) : std::string(name_of(measure)));
  if (is_a_pool) {
    if (compared.then != nullptr)
      found.suspects = culprit_of_pool(first, compared.now, compared.then).suspects;
    found.hint = "its live blocks do not grow: it takes new memory in place of what it holds idle";
  } else if (failed.front()->what == row::kind::resize) {
    found.is_debt = false;
    found.hint = "no block is lost: this line makes its blocks anew, ever larger";
  } else if (!is_per_step && !grows_in_each_turn) {
    found.hint = fmt::format("it keeps {:.0f} of the {:.0f} that it makes meanwhile", rise.blocks,
                             rise.blocks_made);
  }
  return found;
}

}  // namespace

std::vector<finding> findings_on_trends(const table& compared) {
  std::vector<const row*> failed;
  for (const row& each : compared.rows) {
    if (each.which == number::growth && each.what != row::kind::plain && each.fails())
      failed.push_back(&each);
  }
  std::ranges::stable_sort(failed, {}, [](const row* each) {
    return std::tuple(each->measure, each->what, -each->at->change_in(number::peak));
  });
  // In the order of their gravest owners.
  std::vector<std::vector<const row*>> groups;
  std::map<std::tuple<gauge, row::kind, std::string_view, bool>, std::size_t> places;
  std::map<gauge, int> groups_of_gauge;
  for (const row* each : failed) {
    const bool is_a_pool = each->at->shown().role == block_role::pool;
    const auto [place, is_new] =
        places.try_emplace({each->measure, each->what, each->range, is_a_pool}, groups.size());
    if (is_new) groups.emplace_back(), ++groups_of_gauge[each->measure];
    groups[place->second].push_back(each);
  }
  std::vector<finding> findings;
  for (const std::vector<const row*>& group : groups) {
    const row& first = *group.front();
    culprit grown{.range = first.range};
    for (const row* each : group) add_suspects(*each, grown);
    findings.push_back(first.what == row::kind::blocks
                           ? finding_on_blocks(first, grown)
                           : finding_on_rate(compared, group, std::move(grown),
                                             groups_of_gauge[first.measure] == 1));
  }
  return findings;
}

void add_growth(std::vector<finding>& findings, const table& compared, gauge measure,
                const std::vector<culprit>& culprits) {
  if (culprits.empty()) return;
  const figures& total = compared.now[measure];
  const growth_unit unit =
      total.grows_in ? growth_unit{"at each launch of " + total.grows_in->kernel, "launches"}
                     : growth_unit{};
  const bool is_one_of_several =
      culprits.size() > 1 && loss_beyond_allocated(compared.now, measure) > 0;
  const std::string losing_more =
      is_one_of_several
          ? culprit_finder(compared.owners).likeliest(gauge::measured, number::growth).range
          : culprits[0].range;
  for (const culprit& each : culprits)
    findings.push_back(
        growth_finding(compared, measure, each, unit, each.range == losing_more, name_of(measure)));
  if (total.uneven) {
    findings.back().hint =
        "the level does not rise steadily: a leak on some steps does that, and so do late "
        "workspaces, which need more steps or a longer warm-up";
  }
}

}  // namespace vramledger
