#include <cmath>
#include <map>

#include "gate/checks/row_writers.hpp"
#include "gate/checks/workload.hpp"

namespace vramledger {
namespace {

// An array that is resized may grow by so much faster, since its size is gated besides.
constexpr double most_change_of_rate = 0.2;
// What timing is to bytes with `most_timing`, this is to objects.
constexpr double lagging_objects = 64;

class trend_row_writer {
 public:
  trend_row_writer(table& into, gauge measure) : table_(into), measure_(measure) {
    for (const owner& each : into.owners) {
      if (each.shown().measure == measure && each.before.trend) note_stored(each);
    }
  }

  void add_rows_of(const owner& each) {
    const block_trend& now = *each.now.trend;
    const std::optional<accepted_rise> rise = accepted_rise_of(each, table_);
    const bool is_debt = rise && now.kind == trend_kind::held &&
                         (!each.before.trend || each.before.trend->kind == trend_kind::leak);
    const bool is_a_gated_cache = now.kind == trend_kind::cache && !table_.has_allowances(measure_);
    if (now.kind == trend_kind::leak || is_debt || is_a_gated_cache) {
      if (rise || piles_higher(each))
        table_.rows.push_back(row_of_rise(each, rise, row::kind::leak));
      return;
    }
    if (table_.then == nullptr || now.is_a_cache || each.shown().role == block_role::pool) return;
    if (now.kind == trend_kind::resized && is_gated_on_its_rate(each, rise)) {
      row& line = table_.rows.emplace_back(row_of_rise(each, rise, row::kind::resize));
      line.allow(reason::rate, most_change_of_rate * line.stored, format_owner(each.shown()));
      if (line.fails()) return;
    }
    if (!table_.then->lacks(missing_fact::block_counts)) add_most_blocks(each);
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
  [[nodiscard]] double tolerated_rise() const {
    const double used =
        table_.tolerated(check::growth, measure_) * 2 * static_cast<double>(table_.now.window);
    return 2 * (table_.tolerance(measure_) - used);
  }

  [[nodiscard]] row row_of_rise(const owner& each, const std::optional<accepted_rise>& rise,
                                row::kind what) const {
    row line{measure_,
             number::growth,
             rise ? rise->found : each.now.trend->rise.bytes,
             rise ? rise->expected : 0,
             what,
             each.shown().range,
             &each};
    line.has_baseline = false;  // the total tells of a mended leak
    line.allow(reason::tolerance, tolerated_rise());
    if (rise) line.allow(reason::rate, rise->slack, format_owner(each.shown()));
    // No figure varies by more than its highest value.
    line.allow(reason::spread, std::min(table_.spread(measure_, number::growth) *
                                            static_cast<double>(table_.now.steps),
                                        line.stored));
    if (is_part_of_debt(line.range))
      line.allow(reason::rate, line.now, "the debt in " + format_range(line.range));
    return line;
  }

  // A baseline with no figures for a gauge accepted a range's leak as a whole. A pool's memory grew
  // in whichever range found the pool empty.
  [[nodiscard]] bool is_part_of_debt(const std::string& range) const {
    if (table_.then == nullptr) return false;
    const bool is_in_any_range =
        measure_ == gauge::pooled && newly_sees_a_framework(table_.now, *table_.then);
    return (is_in_any_range || (presence_of(measure_) == gauge_traits::presence::in_programs &&
                                !(*table_.then)[measure_].known())) &&
           std::ranges::any_of(table_.against->joined.debt, [&](const debt_entry& debt) {
             return debt.raised == check::growth && (is_in_any_range || debt.range == range);
           });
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

  [[nodiscard]] bool is_gated_on_its_rate(const owner& each,
                                          const std::optional<accepted_rise>& rise) const {
    const block_trend& now = *each.now.trend;
    // Batches of varying length only grow when they are sorted.
    const bool has_evidence = !table_.then->lacks(missing_fact::block_counts);
    const bool is_sized_by_input =
        has_evidence
            ? !rise && each.before.trend && each.before.trend->sizes_vary
            : !each.stored.empty() &&
                  each.change_in(number::peak) <= each.level_before(number::peak) / 4 && !rise;
    // A temporary that is tried in ever larger sizes is gated by the peaks alone.
    const bool stays = now.kept_blocks > 0 || !now.is_given_back;
    // Other lines hold as much less when a function is split or a range is renamed.
    const bool has_moved_here = each.stored.empty() && each.change_in(number::peak) <= moved_bytes_;
    const bool is_newly_growing =
        stays && !has_moved_here && each.change_in(number::peak) > steady_timing;
    return now.rise.turns >= often && !is_sized_by_input && (rise || is_newly_growing);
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

  void add_most_blocks(const owner& each) {
    const block_trend& now = *each.now.trend;
    const block_trend* stored =
        each.before.trend ? &*each.before.trend : in_any_range_[line_of(each.shown())];
    if (stored == nullptr && !is_a_new_pile(now)) return;
    const block_trend then = stored != nullptr ? *stored : block_trend{};
    const double scale = stored != nullptr ? scale_of_turns(now, then) : 1;
    const double more = now.most_blocks - (then.most_blocks + then.spread) * scale;
    const double block = each.level_now(number::peak) / std::max(now.most_blocks, 1.0);
    if (more < several_blocks) return;
    if (more <= moved_blocks_ && more * block <= moved_bytes_) {
      moved_blocks_ -= more;
      moved_bytes_ -= more * block;
      return;
    }
    const bool keeps_more =
        now.kept_blocks - (then.kept_blocks + then.spread) * scale >= several_blocks;
    if (now.has_shown_cap && !keeps_more) return;  // a temporary, which the peaks gate
    row& line = table_.rows.emplace_back(row{measure_, number::growth, now.most_blocks,
                                             now.most_blocks - more, row::kind::blocks,
                                             each.shown().range, &each});
    line.allow(reason::tolerance, tolerated_rise() / block);
    if (keeps_more) return;
    const double by_timing =
        counts_bytes(measure_) ? std::floor(most_timing / block) : lagging_objects;
    const auto seen = std::ranges::find(each.leeways, reason::lag, &leeway::why);
    const double as_seen = seen != each.leeways.end() ? seen->own.or_zero(number::peak) / block : 0;
    line.allow(reason::lag,
               std::max({then.lag, as_seen, now.lag >= several_blocks ? by_timing : 0}),
               format_owner(each.shown()));
  }

  table& table_;
  gauge measure_;
  std::map<line_key, const block_trend*> in_any_range_;
  double moved_blocks_ = 0;  // that other owners no longer hold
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
