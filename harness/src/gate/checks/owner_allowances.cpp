// Sizes each owner's allowances. There is one function for each cause of noise.

#include <cmath>

#include "common/known/libraries.hpp"
#include "common/known/pools.hpp"
#include "gate/checks/row_writers.hpp"
#include "gate/checks/workload.hpp"

namespace vramledger {
namespace {

constexpr double mem_pool_page = 32 * mib;
constexpr double widest_window_error = 1.0 / 4;

bool has_pool_that(bool known_pool::*column, const measurement& figures) {
  return std::ranges::any_of(
      figures.pools, [&](const pool_figures& pool) { return look_up_pool(pool.name).*column; });
}

// The blocks of a tuning are booked as a cache in `pooled`.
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

owner_allowance at_peaks(reason why, double size) {
  owner_allowance allowed{
      .why = why, .share_of_peak = size, .other_peaks = size, .chance_fall = size};
  allowed.own_levels[number::peak] = size;
  return allowed;
}

// With `cap`, the steady level and the leftovers may each rise by at most their size in `cap`.
owner_allowance at_every_level(reason why, double size, const holdings* cap = nullptr) {
  owner_allowance allowed = at_peaks(why, size);
  for (const number which : {number::steady, number::left})
    allowed.own_levels[which] = cap != nullptr ? std::min(size, cap->bytes.or_zero(which)) : size;
  return allowed;
}

// The sums over some of a line's call stacks in the baseline, and the rise of their peaks since.
struct stack_sums {
  // A pool may round each large block up by 1 MiB, but seldom all at once. So 100 blocks of 2 MiB
  // get 4 + 200 / 16 = 16 MiB, and not 100.
  [[nodiscard]] double rounding() const {
    return std::min(large_blocks, 4 + std::floor(peak / 16 / pool_rounding)) * pool_rounding;
  }

  double peak = 0;
  double large_blocks = 0;
  double spread = 0;
  double rise = 0;
};

struct line_stacks {
  stack_sums fixed;
  stack_sums varying;
};

class owner_allowance_finder {
 public:
  explicit owner_allowance_finder(const table& compared)
      : table_(compared),
        now_(compared.now),
        stored_(*compared.stored),
        has_tuned_(has_tuned(now_) || has_tuned(stored_)),
        widest_variation_(
            widest_variation_in(stored_.lacks(missing_fact::stacks) ? now_ : stored_)) {
    const auto error_in = [](const measurement& run) {
      return static_cast<double>(run.window_error) / std::max(static_cast<double>(run.steps), 1.0);
    };
    // The windows may always be off by about one step.
    const double least = 1 / std::clamp(static_cast<double>(stored_.steps), 1.0, 32.0);
    const bool is_by_another_loop = &now_ != &compared.run.figures;
    window_error_ = std::max(
        least,
        std::min(is_by_another_loop ? 1 : error_in(now_) + error_in(stored_), widest_window_error));
    if (compared.has_other_windows() && stored_[gauge::measured][number::growth] > 0)
      length_ratio_ =
          std::max(1.0, static_cast<double>(now_.steps) / static_cast<double>(stored_.steps));
  }

  void add_for_line(owner& each) {
    const gauge measure = each.shown().measure;
    const bool may_vary = table_.has_allowances(measure) && counts_bytes(measure);
    if (table_.rules.has_allowances) allow_for_run_length(each);
    if (may_vary) allow_for_leftovers(each);
    if (may_vary && table_.has_other_windows()) allow_for_rare_event(each);
    if (may_vary && tunes_scratch_ && has_tuned_ && measure == gauge::pooled)
      allow_for_scratch(each);
    if (may_vary) allow_for_overlap(each);
    double between_runs = 0;
    for (const stack_figures& stack : each.stored.stacks) between_runs += stack.between_runs;
    if (between_runs > 0) {
      each.allowances.push_back(at_every_level(reason::spread, between_runs, &each.stored));
      each.allowances.back().other_peaks = 2 * between_runs;
      each.allowances.back().share_of_peak = 2 * between_runs + each.below_own_peak();
    }
    double of_others = 0;
    for (const owner_allowance& given : each.allowances)
      of_others += given.own_levels.or_zero(number::peak);

    auto [fixed, varying] = sum_stacks_of(each);
    if (may_vary) allow_for_variation(each);
    if (may_vary && widest_variation_ > variation::rounding) allow_for_time_of_peak(each);
    // How a pool rounds depends on what it handed out earlier. With fixed shapes and no tuning, it
    // rounds the set-up's blocks the same way in each run.
    const bool is_reallocated = each.stored.trend && each.stored.trend->is_reallocated();
    const bool by_chance = has_tuned_ || widest_variation_ > variation::rounding ||
                           (widest_variation_ == variation::rounding && is_reallocated);
    const bool is_rounded = table_.rules.shares_its_pool || (may_vary && by_chance && !is_sampled_);
    const double of_fixed = is_rounded ? fixed.rounding() : 0;
    const double of_varying =
        std::max(is_rounded ? varying.rounding() : 0, may_vary ? varying.spread : 0);
    if (const double rounding = of_fixed + of_varying - (may_vary ? varying.spread : 0);
        rounding > 0)
      each.allowances.push_back(at_every_level(reason::rounding, rounding, &each.stored));
    each.excess = std::max(0.0, std::max(0.0, fixed.rise - of_fixed) +
                                    std::max(0.0, varying.rise - of_varying) - of_others);
    if (may_vary && measure != gauge::pinned && !each.stored_lines.empty()) allow_for_padding(each);
  }

  // Rounding, idle pages and the driver's own memory grow along with a leak, so a longer run may
  // have more of them.
  void add_for_overhead(owner& each) const {
    const bool is_idle = each.shown().role == block_role::idle_pool;
    if (is_idle && table_.has_allowances(gauge::measured)) allow_for_leftovers(each);
    // The order of the threads' blocks decides how well they fit together.
    if (overlapping_bytes_ > 0 && each.shown().role != block_role::driver &&
        table_.has_allowances(gauge::measured))
      each.allowances.push_back(
          at_peaks(reason::overlap, std::min(overlapping_bytes_, each.stored_level(number::peak))));
    if (!length_ratio_) return;
    const double gained = each.stored_level(number::peak) - each.stored_level(number::setup);
    each.allowances.push_back(
        at_every_level(reason::rate, std::max(gained, 0.0) * (*length_ratio_ - 1) * 1.25 +
                                         (is_idle ? mem_pool_page : least_measured_tolerance)));
    each.allowances.back().other_peaks = 0;
  }

 private:
  // An old baseline has no stacks, so the run's own show how the line varies.
  [[nodiscard]] const std::vector<stack_figures>& stacks_to_size_from(const owner& each) const {
    return stored_.lacks(missing_fact::stacks) && !each.stored_lines.empty() ? each.now.stacks
                                                                             : each.stored.stacks;
  }

  // One line may allocate both an optimizer's state, which is fixed, and a batch's activations,
  // which vary. They are summed apart, so that a fall in one cannot hide a rise in the other.
  [[nodiscard]] line_stacks sum_stacks_of(const owner& each) const {
    line_stacks sums;
    const bool has_stacks_in_both = !each.stored.stacks.empty() && !each.now.stacks.empty();
    std::map<std::string_view, bool> varied;
    for (const stack_figures& stack : stacks_to_size_from(each)) {
      const bool varies = varied[stack.id] = stack.varies != variation::none;
      stack_sums& sum = has_stacks_in_both && varies ? sums.varying : sums.fixed;
      sum.peak += stack.peak;
      sum.large_blocks += stack.large_blocks;
      sums.varying.spread += stack.spread;
      if (has_stacks_in_both) sum.rise -= stack.peak;
    }
    if (!has_stacks_in_both) {
      (sums.varying.spread > 0 ? sums.varying : sums.fixed).rise = each.change_in(number::peak);
      return sums;
    }
    for (const stack_figures& stack : each.now.stacks) {
      const bool varies =
          varied.try_emplace(stack.id, stack.varies != variation::none).first->second;
      (varies ? sums.varying : sums.fixed).rise += stack.peak;
    }
    return sums;
  }

  // For call stacks whose highest level differed from step to step in the baseline.
  void allow_for_variation(owner& each) const {
    for (const variation kind : {variation::input, variation::lag}) {
      owner_allowance allowed{.why = kind == variation::input ? reason::input : reason::lag};
      double spread = 0;
      double carried = 0;
      double all_stacks = 0;
      for (const stack_figures& stack : stacks_to_size_from(each)) {
        all_stacks += stack.peak;
        if (stack.varies != kind) continue;
        // The pool takes new chunks for each batch that is the largest so far, so the order of the
        // batches changes how much it holds.
        if (kind == variation::input) allowed.pool_idle += (stack.spread > 0 ? 3 : 1) * stack.peak;
        spread += stack.spread;
        carried += stack.carried;
        allowed.step_peak_extra += stack.early;
        allowed.chance_fall += stack.swing;
      }
      if (allowed.chance_fall == 0) continue;
      allowed.pool_idle *= each.stored.at_peak / std::max(all_stacks, 1.0);
      allowed.own_levels[number::peak] = spread;
      allowed.own_levels[number::steady] = carried + (carried > 0 ? spread : 0);
      const double left = each.stored_level(number::left);
      if (kind == variation::lag || (left > 0 && carried > 0))
        allowed.own_levels[number::left] = each.stored_level(number::peak) + spread - left;
      // A peak includes what is left of the previous batch, and two lines may be high at once.
      allowed.other_peaks = carried + spread;
      allowed.share_of_peak =
          allowed.other_peaks +
          (each.stored.at_peak > 0 ? std::min(allowed.chance_fall, each.below_own_peak()) : 0);
      each.allowances.push_back(allowed);
    }
  }

  // For a line that several threads use. At any moment it may hold nothing, or what each of them
  // has held alone. That does not excuse a line at which one thread now holds more.
  void allow_for_overlap(owner& each) {
    const auto held_by_one = [](const holdings& line) {
      double bytes = 0;
      for (const stack_figures& stack : line.stacks)
        bytes += stack.thread_peak > 0 ? stack.thread_peak : stack.peak;
      return bytes;
    };
    double size = 0;
    stack_sums shared;
    for (const stack_figures& stack : each.stored.stacks) {
      if (stack.thread_peak == 0) continue;
      size += stack.overlap;
      shared.peak += stack.peak;
      shared.large_blocks += stack.large_blocks;
    }
    if (shared.peak == 0 ||
        held_by_one(each.now) > held_by_one(each.stored) * 9 / 8 + shared.rounding())
      return;
    const double to_the_top = size + std::min(shared.peak, each.below_own_peak());
    owner_allowance allowed{.why = reason::overlap,
                            .share_of_peak = to_the_top,
                            .other_peaks = to_the_top,
                            .chance_fall = shared.peak,
                            .pool_idle = shared.peak + size};
    allowed.own_levels[number::peak] = size;
    // The threads may never pause together, so that one of them is always here.
    allowed.own_levels[number::steady] =
        size +
        std::min(shared.peak, each.stored_level(number::peak) - each.stored_level(number::steady));
    each.allowances.push_back(allowed);
    if (each.shown().measure == gauge::allocated) overlapping_bytes_ += shared.peak + size;
  }

  // If sizes vary, any step may hold the peak. A line that allocates late or grows then has more or
  // less of its blocks at that time.
  static void allow_for_time_of_peak(owner& each) {
    const std::optional<block_trend>& stored = each.stored.trend;
    if (!stored || !each.now.trend || each.now.trend->is_all_freed) return;
    const double late = each.stored_level(number::peak) - each.stored_level(number::setup);
    const double allowed = std::min(late, each.below_own_peak());
    if (late > 0 && (stored->kind >= trend_kind::resized || !stored->is_reallocated()))
      each.allowances.push_back({.why = reason::input,
                                 .share_of_peak = allowed,
                                 .other_peaks = allowed,
                                 .chance_fall = late});
  }

  // The bytes of the padded copies are shared out among the lines that changed. The copies do not
  // outlive their step, so only peaks get this allowance.
  void allow_for_padding(owner& each) {
    if (padded_bytes_ <= 0 || (each.excess == 0 && each.rise_of_stacks() >= 0)) return;
    each.allowances.push_back(at_peaks(reason::padding, padded_bytes_ - padded_bytes_claimed_));
    each.allowances.back().chance_fall = padded_bytes_;
    const double copies = std::min(each.excess, padded_bytes_ - padded_bytes_claimed_);
    each.excess -= copies;
    padded_bytes_claimed_ += copies;
  }

  // A framework's tuning may pick the kernels, and with them a compiled function's scratch.
  static void allow_for_scratch(owner& each) {
    const double scratch = each.stored_level(number::peak) - each.stored_level(number::steady);
    if (scratch > 0)
      each.allowances.push_back(at_peaks(reason::tuning, std::min(scratch, mib + scratch / 20)));
  }

  // For blocks that are still live at the end only because their frees come late.
  void allow_for_leftovers(owner& each) const {
    const block_group& group = each.shown();
    const double peak = each.stored_level(number::peak);
    owner_allowance allowed{.why = reason::lag};
    if (group.role == block_role::idle_pool || !group.site.pool.empty()) {
      allowed.why = reason::idle;
      allowed.own_levels[number::left] = each.level_now(number::left);
    } else if (const auto& stored = each.stored.trend; !stored) {
      const bool frees_as_it_goes =
          group.blocks_made >= often * std::max<std::int64_t>(group.most_blocks, 1);
      if (frees_as_it_goes) allowed.own_levels[number::left] = std::min(peak, most_timing);
    } else if (stored->kind == trend_kind::level &&
               stored->blocks_made >= often * stored->most_blocks) {
      // A single block that is kept between iterations is a buffer, and not a late free.
      if (stored->kept_blocks > stored->largest_turn)
        allowed.own_levels[number::left] = peak * stored->kept_blocks / stored->most_blocks;
      // A line that frees in batches may be caught with a full batch by another count of steps.
      if (stored->lag >= several_blocks && table_.has_other_windows())
        allowed.own_levels[number::left] = peak - each.stored_level(number::left);
      // A runtime frees when the GPU gets to it, which may have been at once in the baseline.
      if (look_up_library(group.site.via).kind == library_kind::runtime && each.now.trend &&
          group.measure != gauge::pooled) {
        const double late = std::max(each.now.trend->most_blocks - stored->most_blocks, 0.0);
        allowed =
            at_every_level(reason::lag, std::min(late * peak / stored->most_blocks, most_timing));
        allowed.own_levels[number::left] = std::min(each.level_now(number::peak), most_timing);
      }
    }
    if (allowed.own_levels[number::left] > 0) each.allowances.push_back(allowed);
  }

  // For a run with more or fewer steps than the baseline.
  void allow_for_run_length(owner& each) {
    const std::optional<accepted_rise> rise = accepted_rise_of(each, table_);
    if (rise && each.now.trend->kind != trend_kind::cache) {
      const double more = rise->expected - rise->stored;
      owner_allowance allowed =
          at_every_level(reason::rate, std::max(more, 0.0) + rise->level_error);
      *allowed.own_levels[number::steady] +=
          window_error_ * static_cast<double>(stored_.steps) * each.stored_level(number::growth);
      allowed.step_peak_extra = 2 * rise->level_error + window_error_ * rise->stored;
      allowed.chance_fall = std::max(-more, 0.0) + rise->level_error + window_error_ * rise->stored;
      // If a rare event makes the peak, the baseline's peak may have had none of the growth in it.
      if (more > 0) allowed.share_of_peak += rise->stored;
      each.allowances.push_back(allowed);
      if (rise->level_error > 0)
        length_ratio_ =
            std::max(length_ratio_.value_or(1), rise->expected / std::max(rise->stored, 1.0));
    } else if (each.stored.trend && each.stored.trend->kind == trend_kind::resized &&
               each.now.trend && each.now.trend->sizes_vary) {
      // The batches were sorted by size in the baseline, which looked like growth, and are not now.
      each.allowances.push_back(
          {.why = reason::input, .chance_fall = each.stored.trend->rise.bytes});
    } else if (table_.has_other_windows() && steady_depends_on_step_count(each)) {
      each.allowances.push_back({.why = reason::step_count});
      each.allowances.back().own_levels[number::steady] = each.change_in(number::steady);
      length_ratio_ = length_ratio_.value_or(1);
    }
  }

  // Two periodic events may first coincide in a longer run: every 7 and every 10 steps, at step 70.
  void allow_for_rare_event(owner& each) const {
    const std::optional<block_trend>& stored = each.stored.trend;
    if (!stored || stored->kind != trend_kind::level || now_.steps <= stored_.steps ||
        !stored->is_reallocated() ||
        2 * stored->blocks_made > stored->most_blocks * static_cast<double>(stored_.steps))
      return;
    const double size = each.stored_level(number::peak) - each.stored_level(number::steady);
    each.allowances.push_back(
        {.why = reason::step_count, .share_of_peak = size, .other_peaks = size});
  }

  // `steady` is read in the last window. Whether a late or long-lived block is live throughout that
  // window depends on the count of steps.
  [[nodiscard]] bool steady_depends_on_step_count(const owner& each) const {
    if (each.stored_lines.empty() || !each.now.trend || each.change_in(number::steady) <= 0)
      return false;
    const block_trend& trend = *each.now.trend;
    const auto steps = static_cast<double>(now_.steps);
    const double shorter = std::min(1.0, steps / static_cast<double>(stored_.steps));
    const bool allocates_as_often =
        !each.stored.trend || trend.blocks_made >= shorter * each.stored.trend->blocks_made / 2;
    const bool is_slow = trend.blocks_made < steps || trend.most_blocks >= several_blocks;
    // A rise in the set-up is real, unless the line fills and empties all the time.
    const bool fills_and_empties =
        trend.most_blocks >= several_blocks && trend.blocks_made >= 2 * trend.most_blocks;
    return each.change_in(number::peak) <= 0 && allocates_as_often && is_slow &&
           (each.change_in(number::setup) <= 0 || fills_and_empties);
  }

  const table& table_;
  const measurement& now_;
  const measurement& stored_;
  double window_error_ = 0;  // the share of the run by which the windows may be off
  double padded_bytes_ = padding_change_between(now_, stored_).bytes;
  double padded_bytes_claimed_ = 0;  // the part of it that lines have been given
  double overlapping_bytes_ = 0;     // the most that lines with several threads may hold
  bool tunes_scratch_ = has_pool_that(&known_pool::tunes_scratch, now_);
  bool is_sampled_ = has_pool_that(&known_pool::is_sampled, now_);
  bool has_tuned_;
  variation widest_variation_;
  std::optional<double> length_ratio_;  // this run's length over the baseline's, if anything grows
};

}  // namespace

void add_owner_allowances(std::vector<owner>& owners, const table& compared) {
  owner_allowance_finder finder(compared);
  for (owner& each : owners) {
    if (is_exact(each.shown().measure) && !each.lines.empty()) finder.add_for_line(each);
  }
  for (owner& each : owners) {
    if (is_overhead(each.shown().role) && compared.rules.has_allowances)
      finder.add_for_overhead(each);
  }
}

}  // namespace vramledger
