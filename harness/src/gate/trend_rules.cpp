#include "gate/trend_rules.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "data/step_swing.hpp"
#include "gate/accepted_rise.hpp"
#include "gate/policy.hpp"
#include "gate/workload.hpp"

namespace vramledger {
namespace {

// An array that is resized may grow by so much faster, since its size is gated besides.
constexpr double most_change_of_rate = 0.2;
// What timing is to bytes with `peak_allowance`, this is to objects.
constexpr double lagging_objects = 64;

class trend_judge {
 public:
  trend_judge(const measured_run& run, const reference* against, std::span<const owner> owners,
              gauge measure)
      : run_(run), against_(against), measure_(measure) {
    if (against == nullptr) return;
    knows_trends_ = has_trends(against->joined.figures);
    for (const owner& each : owners) {
      if (each.shown().measure == measure && each.before.trend) note_stored(each);
    }
  }

  std::optional<trend_ruling> rule_on(const owner& each) {
    using enum trend_ruling::kind;
    const block_trend& now = *each.now.trend;
    const auto rise =
        against_ != nullptr ? accepted_rise_of(each, run_.figures, against_->joined) : std::nullopt;
    const bool is_debt = rise && now.kind == trend_kind::held &&
                         (!each.before.trend || each.before.trend->kind == trend_kind::leak);
    const bool is_a_gated_cache =
        now.kind == trend_kind::cache && !has_default_policy(run_, measure_);
    if (now.kind == trend_kind::leak || is_debt || is_a_gated_cache) {
      const double excess = rise ? rise->excess() : piles_higher(each) ? now.rise.bytes : 0;
      return is_past_tolerance(excess) ? std::optional(trend_ruling{leaks, &each}) : std::nullopt;
    }
    if (against_ == nullptr || now.is_a_cache) return std::nullopt;
    if (now.kind == trend_kind::resized && grows_faster(each, rise))
      return trend_ruling{resizes_faster, &each};
    return knows_trends_ ? rule_on_most_blocks(each) : std::nullopt;
  }

 private:
  using line_key = std::pair<std::string_view, std::string_view>;

  static line_key line_of(const block_group& group) { return {group.name, group.statement}; }

  void note_stored(const owner& each) {
    const block_trend& then = *each.before.trend;
    const block_trend*& highest = in_any_range_[line_of(each.shown())];
    if (highest == nullptr || then.most_blocks > highest->most_blocks) highest = &then;
    // A mended leak pays for no new one.
    const double fewer = then.most_blocks - (each.now.trend ? each.now.trend->most_blocks : 0);
    if (fewer <= 0 || then.kind == trend_kind::leak) return;
    moved_blocks_ += fewer;
    moved_bytes_ += std::max(0.0, -each.change_in(number::peak));
  }

  // A tolerance is for the rise over half of a pile, as two windows are half of the steps.
  [[nodiscard]] bool is_past_tolerance(double excess) const {
    const double granted =
        span_of(run_, number::growth, tolerated_in(against_, check::growth, measure_));
    return excess > 1e-3 &&
           excess / 2 + granted > tolerance_of(run_, against_, measure_, number::growth);
  }

  // A shorter run may end while a cache is still filling, or make a set-up seem to be the loop.
  [[nodiscard]] bool piles_higher(const owner& each) const {
    if (each.stored.empty()) return true;
    if (!each.before.trend) return each.change_in(number::peak) > 0;
    const block_trend& now = *each.now.trend;
    const block_trend& then = *each.before.trend;
    const bool is_cut_short =
        now.blocks_made < then.blocks_made && now.most_blocks <= then.most_blocks;
    return now.kept_blocks > then.kept_blocks + then.spread && !is_cut_short;
  }

  [[nodiscard]] bool grows_faster(const owner& each,
                                  const std::optional<accepted_rise>& rise) const {
    const lasting_rise& now = each.now.trend->rise;
    // Batches of varying length only grow when they are sorted.
    const bool is_sized_by_input = knows_trends_
                                       ? !rise && each.before.trend && each.before.trend->sizes_vary
                                       : swing_of(run_.figures, measure_).is_sorted;
    const double excess = rise ? rise->excess() - most_change_of_rate * rise->expected : now.bytes;
    // A temporary that is tried in ever larger sizes is gated by the peaks alone.
    const bool stays = each.now.trend->kept_blocks > 0 || !each.now.trend->is_given_back;
    const bool is_newly_growing =
        stays && !has_moved_here(each) &&
        each.change_in(number::peak) > allowance_for(run_, measure_, number::steady);
    return now.turns >= often && !is_sized_by_input && is_past_tolerance(excess) &&
           (rise || is_newly_growing);
  }

  // Whether other lines hold as much less, as when a function is split or a range is renamed.
  [[nodiscard]] bool has_moved_here(const owner& each) const {
    return each.stored.empty() && each.change_in(number::peak) <= moved_bytes_;
  }

  // What a line may hold at its most. One whose turns are larger holds more with no launch between.
  static double scale_of_turns(const block_trend& now, const block_trend& then) {
    const double larger = now.largest_turn / std::max(then.largest_turn, 1.0);
    const double busier = now.blocks_made / std::max(then.blocks_made, 1.0);
    // Unless it makes no more blocks than it did, and has only ceased to free them.
    return std::max(1.0, now.is_given_back ? larger : std::min(larger, busier));
  }

  // A new line holds a few temporaries for a moment, or makes its arrays in one go.
  static bool is_a_new_pile(const block_trend& now) {
    const bool is_kept = now.kept_blocks >= several_blocks && !now.is_given_back;
    return now.most_blocks > 2 * now.largest_turn && (is_kept || now.most_blocks >= often);
  }

  std::optional<trend_ruling> rule_on_most_blocks(const owner& each) {
    using enum trend_ruling::kind;
    const block_trend& now = *each.now.trend;
    const block_trend* stored =
        each.before.trend ? &*each.before.trend : in_any_range_[line_of(each.shown())];
    if (stored == nullptr && !is_a_new_pile(now)) return std::nullopt;
    const block_trend then = stored != nullptr ? *stored : block_trend{};
    const double scale = stored != nullptr ? scale_of_turns(now, then) : 1;
    const double more = now.most_blocks - (then.most_blocks + then.spread) * scale;
    const double bytes =
        each.now.bytes.or_zero(number::peak) * more / std::max(now.most_blocks, 1.0);
    if (more < several_blocks || !is_past_tolerance(bytes)) return std::nullopt;
    if (more <= moved_blocks_ && bytes <= moved_bytes_) {
      moved_blocks_ -= more;
      moved_bytes_ -= bytes;
      return std::nullopt;
    }
    if (now.kept_blocks - (then.kept_blocks + then.spread) * scale >= several_blocks)
      return trend_ruling{holds_more, &each};
    if (now.has_shown_cap) return std::nullopt;  // a temporary, which the peaks gate

    if (more <= then.lag) return trend_ruling{lags, &each, then.lag};
    const double by_timing = counts_bytes(measure_) ? peak_allowance : lagging_objects;
    if (now.lag >= several_blocks && bytes <= by_timing)
      return trend_ruling{lags, &each, std::floor(more * by_timing / bytes)};
    return trend_ruling{holds_more, &each};
  }

  const measured_run& run_;
  const reference* against_;
  gauge measure_;
  bool knows_trends_ = false;
  std::map<line_key, const block_trend*> in_any_range_;
  double moved_blocks_ = 0;  // that other owners no longer hold
  double moved_bytes_ = 0;
};

bool has_ceased_to_free(const block_trend& now, const block_trend& then) {
  return !now.is_given_back && now.rise.blocks >= often &&
         now.blocks_made >= then.blocks_made / 2 && now.rise.blocks >= now.blocks_made / 2 &&
         then.most_blocks <= now.most_blocks / 4;
}

}  // namespace

std::vector<trend_ruling> rule_on_trends(const measured_run& run, const reference* against,
                                         std::span<const owner> owners, gauge measure) {
  trend_judge judge(run, against, owners, measure);
  std::vector<trend_ruling> rulings;
  for (const owner& each : owners) {
    if (each.shown().measure != measure || !each.now.trend) continue;
    if (const auto ruling = judge.rule_on(each)) rulings.push_back(*ruling);
  }
  return rulings;
}

measured_run with_leaks_known_from(const baseline& stored, measured_run run) {
  if (run.figures.steps == 0) return run;  // the user may have said that there is no loop
  for (const owner& each : pair_owners(run.figures, &stored)) {
    if (!each.before.trend) continue;
    for (const block_group* line : each.lines) {
      std::optional<block_trend>& trend =
          run.figures.blocks[line - run.figures.blocks.data()].trend;
      if (!trend || trend->kind != trend_kind::held || trend->is_a_cache) continue;
      const block_trend& then = *each.before.trend;
      const bool is_debt = then.kind == trend_kind::leak &&
                           trend->rise.blocks >= trend->blocks_made * then.rise.blocks /
                                                     std::max(then.blocks_made, 1.0) / 2;
      if (is_debt || (then.blocks_made >= often && has_ceased_to_free(*trend, then)))
        trend->kind = trend_kind::leak;
    }
  }
  return run;
}

}  // namespace vramledger
