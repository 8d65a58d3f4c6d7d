#include <cmath>

#include "common/known/libraries.hpp"
#include "common/known/pools.hpp"
#include "gate/checks/row_writers.hpp"
#include "gate/checks/workload.hpp"

namespace vramledger {
namespace {

constexpr double page_of_a_pool = 32 * mib;
constexpr double widest_blur = 1.0 / 4;

bool has_pool_that(bool known_pool::*column, const measurement& figures) {
  return std::ranges::any_of(
      figures.pools, [&](const pool_figures& pool) { return look_up_pool(pool.name).*column; });
}

bool has_tuned(const measurement& figures) {
  return std::ranges::any_of(figures.blocks, [](const block_group& group) {
    return group.role == block_role::cache && group.measure == gauge::pooled;
  });
}

variation widest_variation_in(const measurement& figures) {
  variation widest = variation::none;
  for (const block_group& group : figures.blocks) {
    for (const stack_figures& stack : group.stacks) widest = std::max(widest, stack.varies);
  }
  return widest;
}

leeway at_peaks(reason why, double size) {
  leeway room{.why = why, .overlap = size, .shift = size, .fall = size};
  room.own[number::peak] = size;
  return room;
}

// With `kept`, no level may rise by more than it was.
leeway at_every_level(reason why, double size, const holdings* kept = nullptr) {
  leeway room = at_peaks(why, size);
  for (const number which : {number::steady, number::left})
    room.own[which] = kept != nullptr ? std::min(size, kept->bytes.or_zero(which)) : size;
  return room;
}

// Some of a line's stacks, in the baseline, and by how much their peaks have risen.
struct stack_class {
  // Blocks of a few MiB are seldom all rounded at once.
  [[nodiscard]] double rounding() const {
    return std::min(large_blocks, 4 + std::floor(peak / 16 / pool_rounding)) * pool_rounding;
  }

  double peak = 0;
  double large_blocks = 0;
  double spread = 0;
  double rise = 0;
};

class leeway_finder {
 public:
  explicit leeway_finder(const table& beside)
      : table_(beside),
        now_(beside.now),
        then_(*beside.then),
        has_tuned_(has_tuned(now_) || has_tuned(then_)),
        widest_(widest_variation_in(then_.lacks(missing_fact::stacks) ? now_ : then_)) {
    const auto error_in = [](const measurement& run) {
      return static_cast<double>(run.window_error) / std::max(static_cast<double>(run.steps), 1.0);
    };
    // The windows move by a step or so with the kernels around them.
    const double least = 1 / std::clamp(static_cast<double>(then_.steps), 1.0, 32.0);
    const bool is_by_another_loop = &now_ != &beside.run.figures;
    blur_ = std::max(
        least, std::min(is_by_another_loop ? 1 : error_in(now_) + error_in(then_), widest_blur));
    if (beside.has_other_windows() && then_[gauge::measured][number::growth] > 0)
      longer_ = std::max(1.0, static_cast<double>(now_.steps) / static_cast<double>(then_.steps));
  }

  void give_to_line(owner& each) {
    const gauge measure = each.shown().measure;
    const bool varies = table_.has_allowances(measure) && counts_bytes(measure);
    if (table_.rules.has_allowances) for_length(each);
    if (varies) for_leftovers(each);
    if (varies && table_.has_other_windows()) for_rare_event(each);
    if (varies && tunes_scratch_ && has_tuned_ && measure == gauge::pooled) for_scratch(each);
    double between_runs = 0;
    for (const stack_figures& stack : each.before.stacks) between_runs += stack.between_runs;
    if (between_runs > 0) {
      each.leeways.push_back(at_every_level(reason::spread, between_runs, &each.before));
      each.leeways.back().shift = 2 * between_runs;
      each.leeways.back().overlap = 2 * between_runs + each.below_own_peak();
    }
    double room = 0;
    for (const leeway& given : each.leeways) room += given.own.or_zero(number::peak);

    auto [fixed, varying] = classes_of(each);
    if (varies) for_variation(each);
    if (varies && widest_ > variation::rounding) for_moment_of_peak(each);
    // How a pool rounds depends on what came before. With fixed shapes, a set-up's is the same.
    const bool is_remade = each.before.trend && each.before.trend->is_remade();
    const bool by_chance = has_tuned_ || widest_ > variation::rounding ||
                           (widest_ == variation::rounding && is_remade);
    const bool is_rounded = table_.rules.shares_its_pool || (varies && by_chance && !is_sampled_);
    const double of_fixed = is_rounded ? fixed.rounding() : 0;
    const double of_varying =
        std::max(is_rounded ? varying.rounding() : 0, varies ? varying.spread : 0);
    if (const double rounding = of_fixed + of_varying - (varies ? varying.spread : 0); rounding > 0)
      each.leeways.push_back(at_every_level(reason::rounding, rounding, &each.before));
    each.excess = std::max(0.0, std::max(0.0, fixed.rise - of_fixed) +
                                    std::max(0.0, varying.rise - of_varying) - room);
    if (varies && measure != gauge::pinned && !each.stored.empty()) for_padding(each);
  }

  // Rounding, idle pages and the driver's own part grow with what brings them.
  void give_to_overhead(owner& each) const {
    const bool is_idle = each.shown().role == block_role::idle_pool;
    if (is_idle && table_.has_allowances(gauge::measured)) for_leftovers(each);
    if (!longer_) return;
    const double gained = each.level_before(number::peak) - each.level_before(number::setup);
    each.leeways.push_back(
        at_every_level(reason::rate, std::max(gained, 0.0) * (*longer_ - 1) * 1.25 +
                                         (is_idle ? page_of_a_pool : least_measured_tolerance)));
    each.leeways.back().shift = 0;
  }

 private:
  // Of a baseline that has no stacks, the run's own are all the evidence there is.
  [[nodiscard]] const std::vector<stack_figures>& evidence_of(const owner& each) const {
    return then_.lacks(missing_fact::stacks) && !each.stored.empty() ? each.now.stacks
                                                                     : each.before.stacks;
  }

  // An optimizer's state and a batch's activations may be one line's. Neither pays for the other.
  [[nodiscard]] std::array<stack_class, 2> classes_of(const owner& each) const {
    std::array<stack_class, 2> classes;
    const bool has_both = !each.before.stacks.empty() && !each.now.stacks.empty();
    std::map<std::string_view, bool> varied;
    for (const stack_figures& stack : evidence_of(each)) {
      stack_class& sum =
          classes[has_both && (varied[stack.id] = stack.varies != variation::none) ? 1 : 0];
      sum.peak += stack.peak;
      sum.large_blocks += stack.large_blocks;
      classes[1].spread += stack.spread;
      if (has_both) sum.rise -= stack.peak;
    }
    if (!has_both) {
      classes[classes[1].spread > 0 ? 1 : 0].rise = each.change_in(number::peak);
      return classes;
    }
    for (const stack_figures& stack : each.now.stacks) {
      const bool varies =
          varied.try_emplace(stack.id, stack.varies != variation::none).first->second;
      classes[varies ? 1 : 0].rise += stack.peak;
    }
    return classes;
  }

  void for_variation(owner& each) const {
    for (const variation kind : {variation::input, variation::lag}) {
      leeway room{kind == variation::input ? reason::input : reason::lag};
      double spread = 0;
      double carried = 0;
      double all_stacks = 0;
      for (const stack_figures& stack : evidence_of(each)) {
        all_stacks += stack.peak;
        if (stack.varies != kind) continue;
        // Each batch that is the largest so far needs new chunks, in whichever order they come.
        if (kind == variation::input) room.in_pool += (stack.spread > 0 ? 3 : 1) * stack.peak;
        spread += stack.spread;
        carried += stack.carried;
        room.early += stack.early;
        room.fall += stack.swing;
      }
      if (room.fall == 0) continue;
      room.in_pool *= each.before.at_peak / std::max(all_stacks, 1.0);
      room.own[number::peak] = spread;
      room.own[number::steady] = carried + (carried > 0 ? spread : 0);
      const double left = each.level_before(number::left);
      if (kind == variation::lag || (left > 0 && carried > 0))
        room.own[number::left] = each.level_before(number::peak) + spread - left;
      // A peak holds some of the batch before its own, and two lines' highs may fall together.
      room.shift = carried + spread;
      room.overlap =
          room.shift + (each.before.at_peak > 0 ? std::min(room.fall, each.below_own_peak()) : 0);
      each.leeways.push_back(room);
    }
  }

  // Where any step may be the highest, it may hold more or less of what comes late or grows.
  static void for_moment_of_peak(owner& each) {
    const std::optional<block_trend>& then = each.before.trend;
    if (!then || !each.now.trend || each.now.trend->is_given_back) return;
    const double late = each.level_before(number::peak) - each.level_before(number::setup);
    const double room = std::min(late, each.below_own_peak());
    if (late > 0 && (then->kind >= trend_kind::resized || !then->is_remade()))
      each.leeways.push_back({.why = reason::input, .overlap = room, .shift = room, .fall = late});
  }

  // The padded copies are those of the lines that changed, and do not outlive their step.
  void for_padding(owner& each) {
    if (padded_ <= 0 || (each.excess == 0 && each.rise_of_stacks() >= 0)) return;
    each.leeways.push_back(at_peaks(reason::padding, padded_ - copied_));
    each.leeways.back().fall = padded_;
    const double copies = std::min(each.excess, padded_ - copied_);
    each.excess -= copies;
    copied_ += copies;
  }

  // A framework's tuning may pick the kernels, and with them a compiled function's scratch.
  static void for_scratch(owner& each) {
    const double scratch = each.level_before(number::peak) - each.level_before(number::steady);
    if (scratch > 0)
      each.leeways.push_back(at_peaks(reason::tuning, std::min(scratch, mib + scratch / 20)));
  }

  void for_leftovers(owner& each) const {
    const block_group& group = each.shown();
    const double peak = each.level_before(number::peak);
    leeway room{reason::lag};
    if (group.role == block_role::idle_pool || !group.site.pool.empty()) {
      room.why = reason::idle;
      room.own[number::left] = each.level_now(number::left);
    } else if (const auto& then = each.before.trend; !then) {
      const bool frees_as_it_goes =
          group.blocks_made >= often * std::max<std::int64_t>(group.most_blocks, 1);
      if (frees_as_it_goes) room.own[number::left] = std::min(peak, most_timing);
    } else if (then->kind == trend_kind::level && then->blocks_made >= often * then->most_blocks) {
      // One block that is kept from turn to turn is a buffer, and no free that lags.
      if (then->kept_blocks > then->largest_turn)
        room.own[number::left] = peak * then->kept_blocks / then->most_blocks;
      // Another count of steps ends at another time between its flushes.
      if (then->lag >= several_blocks && table_.has_other_windows())
        room.own[number::left] = peak - each.level_before(number::left);
      // A runtime frees when the GPU gets to it, which may have been at once in the baseline.
      if (look_up_library(group.site.via).kind == library_kind::runtime && each.now.trend &&
          group.measure != gauge::pooled) {
        const double late = std::max(each.now.trend->most_blocks - then->most_blocks, 0.0);
        room = at_every_level(reason::lag, std::min(late * peak / then->most_blocks, most_timing));
        room.own[number::left] = std::min(each.level_now(number::peak), most_timing);
      }
    }
    if (room.own[number::left] > 0) each.leeways.push_back(room);
  }

  void for_length(owner& each) {
    const std::optional<accepted_rise> rise = accepted_rise_of(each, table_);
    if (rise && each.now.trend->kind != trend_kind::cache) {
      const double more = rise->expected - rise->stored;
      leeway room = at_every_level(reason::rate, std::max(more, 0.0) + rise->grain);
      *room.own[number::steady] +=
          blur_ * static_cast<double>(then_.steps) * each.level_before(number::growth);
      room.early = 2 * rise->grain + blur_ * rise->stored;
      room.fall = std::max(-more, 0.0) + rise->grain + blur_ * rise->stored;
      // A peak that comes with some rare event meets a longer pile only at the next such event.
      if (more > 0) room.overlap += rise->stored;
      each.leeways.push_back(room);
      if (rise->grain > 0)
        longer_ = std::max(longer_.value_or(1), rise->expected / std::max(rise->stored, 1.0));
    } else if (each.before.trend && each.before.trend->kind == trend_kind::resized &&
               each.now.trend && each.now.trend->sizes_vary) {
      // Its batches were sorted then, and are not now.
      each.leeways.push_back({.why = reason::input, .fall = each.before.trend->rise.bytes});
    } else if (table_.has_other_windows() && is_steady_by_count(each)) {
      each.leeways.push_back({reason::step_count});
      each.leeways.back().own[number::steady] = each.change_in(number::steady);
      longer_ = longer_.value_or(1);
    }
  }

  // Two events that come every so many steps may first fall together in a longer run.
  void for_rare_event(owner& each) const {
    const std::optional<block_trend>& then = each.before.trend;
    if (!then || then->kind != trend_kind::level || now_.steps <= then_.steps ||
        !then->is_remade() ||
        2 * then->blocks_made > then->most_blocks * static_cast<double>(then_.steps))
      return;
    const double size = each.level_before(number::peak) - each.level_before(number::steady);
    each.leeways.push_back({.why = reason::step_count, .overlap = size, .shift = size});
  }

  // A block that comes late, or lives for many steps, is in the last window of some counts only.
  [[nodiscard]] bool is_steady_by_count(const owner& each) const {
    if (each.stored.empty() || !each.now.trend || each.change_in(number::steady) <= 0) return false;
    const block_trend& trend = *each.now.trend;
    const auto steps = static_cast<double>(now_.steps);
    const double shorter = std::min(1.0, steps / static_cast<double>(then_.steps));
    const bool allocates_as_often =
        !each.before.trend || trend.blocks_made >= shorter * each.before.trend->blocks_made / 2;
    const bool is_slow = trend.blocks_made < steps || trend.most_blocks >= several_blocks;
    // What the set-up now keeps is no matter of count, unless it fills and empties all the time.
    const bool fills_and_empties =
        trend.most_blocks >= several_blocks && trend.blocks_made >= 2 * trend.most_blocks;
    return each.change_in(number::peak) <= 0 && allocates_as_often && is_slow &&
           (each.change_in(number::setup) <= 0 || fills_and_empties);
  }

  const table& table_;
  const measurement& now_;
  const measurement& then_;
  double blur_ = 0;  // the share of its rise by which a growing owner may be off
  double padded_ = padding_change_between(now_, then_).bytes;
  double copied_ = 0;  // the part of that which some lines have claimed
  bool tunes_scratch_ = has_pool_that(&known_pool::tunes_scratch, now_);
  bool is_sampled_ = has_pool_that(&known_pool::is_sampled, now_);
  bool has_tuned_;
  variation widest_;
  std::optional<double> longer_;  // than the baseline's run, for the longest of what grows
};

}  // namespace

void give_leeway(std::vector<owner>& owners, const table& beside) {
  leeway_finder finder(beside);
  for (owner& each : owners) {
    if (is_exact(each.shown().measure) && !each.lines.empty()) finder.give_to_line(each);
  }
  for (owner& each : owners) {
    if (is_overhead(each.shown().role) && beside.rules.has_allowances)
      finder.give_to_overhead(each);
  }
}

}  // namespace vramledger
