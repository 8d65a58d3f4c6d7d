// Rows for the growth of a program's lines. Each line is judged by its own allocations, so this
// needs no steps. A pile is a line's live blocks, when their number keeps rising.

#include <cmath>
#include <map>

#include "gate/checks/row_writers.hpp"
#include "gate/checks/workload.hpp"

namespace vramledger {
namespace {

// A resized array may grow 20% faster than in the baseline, since its size is gated too.
constexpr double most_change_of_rate = 0.2;
// How many objects may be freed late, as `most_timing` says for bytes.
constexpr double lagging_objects = 64;

class trend_row_writer {
 public:
  trend_row_writer(table& into, gauge measure) : table_(into), measure_(measure) {
    for (const owner& each : into.owners) {
      if (each.shown().measure == measure && each.stored.trend) note_stored(each);
    }
  }

  void add_rows_of(const owner& each) {
    const block_trend& now = *each.now.trend;
    const std::optional<accepted_rise> rise = accepted_rise_of(each, table_);
    const bool is_debt = rise && now.kind == trend_kind::held &&
                         (!each.stored.trend || each.stored.trend->kind == trend_kind::leak);
    const bool is_a_gated_cache = now.kind == trend_kind::cache && !table_.has_allowances(measure_);
    if (now.kind == trend_kind::leak || is_debt || is_a_gated_cache) {
      if (rise || keeps_more_than_stored(each))
        table_.rows.push_back(row_of_rise(each, rise, row::kind::leak));
      return;
    }
    if (table_.stored == nullptr || now.is_a_cache || each.shown().role == block_role::pool) return;
    if (now.kind == trend_kind::resized && is_gated_on_its_rate(each, rise)) {
      row& checked = table_.rows.emplace_back(row_of_rise(each, rise, row::kind::resize));
      checked.allow(reason::rate, most_change_of_rate * checked.stored, format_owner(each.shown()));
      if (checked.fails()) return;
    }
    if (!table_.stored->lacks(missing_fact::block_counts)) add_most_blocks(each);
  }

 private:
  using line_key = std::pair<std::string_view, std::string_view>;

  static line_key line_of(const block_group& group) { return {group.name, group.statement}; }

  void note_stored(const owner& each) {
    const block_trend& stored = *each.stored.trend;
    const block_trend*& highest = in_any_range_[line_of(each.shown())];
    if (highest == nullptr || stored.most_blocks > highest->most_blocks) highest = &stored;
    // Blocks that this owner no longer holds may have moved to another line. Those of a fixed leak
    // do not count, or they would hide a new leak.
    const double fewer = stored.most_blocks - (each.now.trend ? each.now.trend->most_blocks : 0);
    if (fewer <= 0 || stored.kind == trend_kind::leak) return;
    moved_blocks_ += fewer;
    moved_bytes_ += std::max(0.0, -each.change_in(number::peak));
  }

  // A tolerance covers two windows, which are half of the steps. These rows hold the rise over the
  // whole run, so they get twice as much.
  [[nodiscard]] double tolerated_rise() const {
    const double used =
        table_.tolerated(check::growth, measure_) * 2 * static_cast<double>(table_.now.window);
    return 2 * (table_.tolerance(measure_) - used);
  }

  [[nodiscard]] row row_of_rise(const owner& each, const std::optional<accepted_rise>& rise,
                                row::kind what) const {
    row checked = owner_row(each, number::growth, what);
    checked.now = rise ? rise->found : each.now.trend->rise.bytes;
    checked.stored = rise ? rise->expected : 0;
    checked.has_baseline = false;  // a fixed leak is noted by the total's row
    checked.allow(reason::tolerance, tolerated_rise());
    if (rise) checked.allow(reason::rate, rise->count_error, format_owner(each.shown()));
    // No figure varies by more than its highest value.
    checked.allow(reason::spread, std::min(table_.spread(measure_, number::growth) *
                                               static_cast<double>(table_.now.steps),
                                           checked.stored));
    if (is_part_of_debt(checked.range))
      checked.allow(reason::rate, checked.now, "the debt in " + format_range(checked.range));
    return checked;
  }

  // An old baseline with no figures for this gauge accepted a range's leak as a whole. If it did
  // not see into the pool, it blamed whichever range made the pool grow, so any range matches.
  [[nodiscard]] bool is_part_of_debt(const std::string& range) const {
    if (table_.stored == nullptr) return false;
    const bool is_in_any_range =
        measure_ == gauge::pooled && newly_sees_a_framework(table_.now, *table_.stored);
    return (is_in_any_range || (presence_of(measure_) == gauge_traits::presence::in_programs &&
                                !(*table_.stored)[measure_].known())) &&
           std::ranges::any_of(table_.against->whole.debt, [&](const debt_entry& debt) {
             return debt.raised == check::growth && (is_in_any_range || debt.range == range);
           });
  }

  // A shorter run may end while a cache is still filling, or make a set-up look like the main loop.
  // So a pile is a leak only if it is higher than the baseline's.
  [[nodiscard]] bool keeps_more_than_stored(const owner& each) const {
    if (each.stored_lines.empty()) return true;
    if (!each.stored.trend) return each.change_in(number::peak) > 0;
    const block_trend& now = *each.now.trend;
    const block_trend& stored = *each.stored.trend;
    const bool is_cut_short =
        now.blocks_made < stored.blocks_made && now.most_blocks <= stored.most_blocks;
    return now.kept_blocks > stored.kept_blocks + stored.spread && !is_cut_short;
  }

  [[nodiscard]] bool is_gated_on_its_rate(const owner& each,
                                          const std::optional<accepted_rise>& rise) const {
    const block_trend& now = *each.now.trend;
    // Batches of varying length look like growth when they happen to be sorted.
    const bool has_block_counts = !table_.stored->lacks(missing_fact::block_counts);
    const bool is_sized_by_input =
        has_block_counts
            ? !rise && each.stored.trend && each.stored.trend->sizes_vary
            : !each.stored_lines.empty() &&
                  each.change_in(number::peak) <= each.stored_level(number::peak) / 4 && !rise;
    // A temporary that is tried in ever larger sizes is gated by the peaks alone.
    const bool stays = now.kept_blocks > 0 || !now.is_all_freed;
    // When a function is split or a range is renamed, other owners lose as much as this one gains.
    const bool has_moved_here =
        each.stored_lines.empty() && each.change_in(number::peak) <= moved_bytes_;
    const bool is_newly_growing =
        stays && !has_moved_here && each.change_in(number::peak) > steady_timing;
    return now.rise.turns >= often && !is_sized_by_input && (rise || is_newly_growing);
  }

  // The factor by which a line may hold more blocks than in the baseline. A line that makes 20
  // blocks at once in place of 10 may hold twice as many.
  static double scale_of_turns(const block_trend& now, const block_trend& stored) {
    const double larger = now.largest_turn / std::max(stored.largest_turn, 1.0);
    const double busier = now.blocks_made / std::max(stored.blocks_made, 1.0);
    // A line that makes no more blocks in all has only stopped freeing them, and gets no such
    // factor.
    return std::max(1.0, now.is_all_freed ? larger : std::min(larger, busier));
  }

  // A new line is no pile if it holds a few temporaries briefly, or makes all its arrays at once.
  static bool is_a_new_pile(const block_trend& now) {
    const bool is_kept = now.kept_blocks >= several_blocks && !now.is_all_freed;
    return now.most_blocks > 2 * now.largest_turn && (is_kept || now.most_blocks >= often);
  }

  void add_most_blocks(const owner& each) {
    const block_trend& now = *each.now.trend;
    const block_trend* known =
        each.stored.trend ? &*each.stored.trend : in_any_range_[line_of(each.shown())];
    if (known == nullptr && !is_a_new_pile(now)) return;
    const block_trend stored = known != nullptr ? *known : block_trend{};
    const double scale = known != nullptr ? scale_of_turns(now, stored) : 1;
    const double more = now.most_blocks - (stored.most_blocks + stored.spread) * scale;
    const double block_bytes = each.level_now(number::peak) / std::max(now.most_blocks, 1.0);
    if (more < several_blocks) return;
    if (more <= moved_blocks_ && more * block_bytes <= moved_bytes_) {
      moved_blocks_ -= more;
      moved_bytes_ -= more * block_bytes;
      return;
    }
    const bool keeps_more =
        now.kept_blocks - (stored.kept_blocks + stored.spread) * scale >= several_blocks;
    if (now.has_shown_cap && !keeps_more) return;  // a temporary, which the peaks gate
    row& checked = table_.rows.emplace_back(owner_row(each, number::growth, row::kind::blocks));
    checked.now = now.most_blocks;
    checked.stored = now.most_blocks - more;
    checked.allow(reason::tolerance, tolerated_rise() / block_bytes);
    const auto blocks_allowed_for = [&](reason why) {
      const auto allowed = std::ranges::find(each.allowances, why, &owner_allowance::why);
      return allowed != each.allowances.end()
                 ? allowed->own_levels.or_zero(number::peak) / block_bytes
                 : 0;
    };
    checked.allow(reason::overlap, blocks_allowed_for(reason::overlap), format_owner(each.shown()));
    if (keeps_more) return;
    const double by_timing =
        counts_bytes(measure_) ? std::floor(most_timing / block_bytes) : lagging_objects;
    checked.allow(reason::lag,
                  std::max({stored.lag, blocks_allowed_for(reason::lag),
                            now.lag >= several_blocks ? by_timing : 0}),
                  format_owner(each.shown()));
  }

  table& table_;
  gauge measure_;
  std::map<line_key, const block_trend*> in_any_range_;
  double moved_blocks_ = 0;  // blocks that other owners no longer hold
  double moved_bytes_ = 0;
};

}  // namespace

void add_trend_rows(table& into, gauge measure) {
  trend_row_writer writer(into, measure);
  for (const std::vector<owner>* owners : {&into.owners, &into.set_aside}) {
    for (const owner& each : *owners) {
      if (each.shown().measure == measure && each.now.trend) writer.add_rows_of(each);
    }
  }
}

}  // namespace vramledger
