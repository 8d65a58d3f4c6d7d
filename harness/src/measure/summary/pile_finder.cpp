#include "measure/summary/pile_finder.hpp"

#include <algorithm>
#include <cmath>

#include "ledger/loop_finder.hpp"
#include "measure/summary/resizing.hpp"

namespace vramledger {
namespace {

using moments = std::span<const kept_moment>;
using stretches = std::span<const turn_series::stretch>;

// A pile of this many moments needs no even spacing. A shorter one may be a few workspaces that are
// allocated on first use.
constexpr std::size_t many_moments = 6;

// The largest fall in live blocks from one stretch to a later one.
double largest_fall(stretches all) {
  double highest = 0;
  double fall = 0;
  for (const turn_series::stretch& each : all) {
    fall = std::max(fall, highest - each.fewest.blocks);
    highest = std::max(highest, each.most.blocks);
  }
  return fall;
}

double most_blocks_in(stretches all) {
  double most = 0;
  for (const turn_series::stretch& each : all) most = std::max(most, each.most.blocks);
  return most;
}

std::vector<kept_moment> kept_moments_of(const turn_series& line) {
  const stretches all = line.stretches;
  // The run may end while the line holds temporaries, which must not count as kept. Its falls show
  // how many it frees: a line that climbs to 52 blocks and falls by 12 has kept no more than 40.
  const stretches later = all.subspan(all.size() / 4);
  const double most_kept = most_blocks_in(later) - largest_fall(later);

  // The fewest blocks that the line holds from each stretch on.
  std::vector<turn_series::level> floors(all.size() + 1, line.latest);
  for (std::size_t index = all.size(); index-- > 0;) {
    const bool is_lower = all[index].fewest.blocks <= floors[index + 1].blocks;
    floors[index] = is_lower ? all[index].fewest : floors[index + 1];
  }
  std::vector<kept_moment> kept;
  for (std::size_t index = 0; index < all.size(); ++index) {
    kept_moment moment{.time = all[index].time,
                       .before = floors[index],
                       .after = floors[index + 1],
                       .stretch = index};
    moment.after.blocks = std::min(moment.after.blocks, most_kept);
    if (moment.after.blocks > moment.before.blocks) kept.push_back(moment);
  }
  return kept;
}

double bytes_of_a_block(moments pile) {
  return (pile.back().after.bytes - pile.front().before.bytes) /
         (pile.back().after.blocks - pile.front().before.blocks);
}

// A pile without its ends. The first moment may be a long-lived array, and the last temporaries.
moments core_of(moments pile) {
  return pile.subspan(1, pile.size() - 2);
}

lasting_rise rise_of(const turn_series& line, moments pile) {
  const std::size_t first = pile.front().stretch;
  const turn_series::stretch start =
      first == 0 ? turn_series::stretch{.time = line.first_time} : line.stretches[first - 1];
  const turn_series::stretch& end = line.stretches[pile.back().stretch];
  const double blocks = pile.back().after.blocks - pile.front().before.blocks;
  const double made = end.blocks_made - start.blocks_made;
  double block = bytes_of_a_block(blocks == made ? pile : core_of(pile));
  // The line may have freed a larger block meanwhile, which must not cancel out the pile.
  if (block <= 0) block = pile.back().after.bytes / pile.back().after.blocks;
  return {.bytes = std::round(blocks * block),
          .blocks = blocks,
          .blocks_made = made,
          .turns = end.turns - start.turns,
          .calls = end.time - start.time};
}

// The intervals at which a pile grows, in calls.
struct pace {
  explicit pace(moments pile)
      : mean((pile.back().time - pile.front().time) / static_cast<double>(pile.size() - 1)),
        per_block((pile.back().time - pile.front().time) /
                  (pile.back().after.blocks - pile.front().after.blocks)) {
    for (std::size_t next = 1; next < pile.size(); ++next)
      longest = std::max(longest, pile[next].time - pile[next - 1].time);
  }

  [[nodiscard]] bool is_even() const { return longest <= 1.25 * mean + 1; }

  double mean;       // from one moment to the next
  double per_block;  // for each block that is kept
  double longest = 0;
};

moments later_half_of(moments pile) {
  return pile.subspan((pile.size() - 1) / 2);
}

// Whether a pile grows at a steady rate, as in a loop. A cache's misses become ever rarer, so the
// later half may be at most three times as slow as the earlier. `is_suffix` says that the pile's
// first moments have been left out.
bool has_the_pace_of_a_loop(moments pile, bool is_suffix) {
  const pace whole(pile);
  if (pile.size() < many_moments) return whole.is_even() && whole.mean >= often;
  if (is_suffix) return whole.is_even();
  const pace earlier(pile.first((pile.size() + 1) / 2));
  return pace(later_half_of(pile)).per_block <= 3 * earlier.per_block + 1;
}

// When a pile grew, in calls. Its length is judged from its later half, since its first block may
// be a long-lived array from much earlier.
struct pile_span {
  explicit pile_span(moments pile) : end(pile.back().time) {
    const pace latest(later_half_of(pile));
    length = std::min(latest.per_block * (pile.back().after.blocks - pile.front().before.blocks),
                      latest.mean * static_cast<double>(pile.size()) * 2);
    slack = std::max(1.5 * latest.longest + 2, length / 8);
  }

  [[nodiscard]] bool overlaps(const kernel_row& loop) const {
    return loop.launches >= 2 && static_cast<double>(loop.first) <= end &&
           static_cast<double>(loop.last) >= end - length / 2;
  }
  [[nodiscard]] bool ends_with(std::int64_t time) const {
    return static_cast<double>(time) <= end + slack;
  }
  [[nodiscard]] bool begins_with(std::int64_t time) const {
    return static_cast<double>(time) >= end - 1.5 * length - slack;
  }

  double end;
  double length = 0;
  double slack = 0;  // how long after `end` the next block could still be due
};

// The kernels that ran while a pile grew.
struct kernels_during {
  kernels_during(const clock_state& clock, const pile_span& span) {
    for (kernel_id id = clock_state::first_kernel; id < clock.kernels.size(); ++id) {
      const kernel_row& kernel = clock.kernels[id];
      if (kernel.symbol_row != 0 || !span.overlaps(kernel)) continue;
      (span.ends_with(kernel.last) ? ended : going_on).push_back(id);
      has_new_kernel |= span.begins_with(kernel.first) && kernel.launches >= several_blocks;
    }
  }

  std::vector<kernel_id> ended;  // those that stopped when the pile did
  std::vector<kernel_id> going_on;
  bool has_new_kernel = false;  // some kernel began repeating only when the pile did
};

// The row of the marked steps, or of the framework's. Null if the pile lies outside them.
const kernel_row* marks_during(const clock_state& clock, const pile_span& span) {
  if (!clock.has_marks() && !clock.has_framework_steps()) return nullptr;
  return span.overlaps(clock.marks()) ? &clock.marks() : nullptr;
}

bool has_blocks_of_several_sizes(moments pile) {
  const moments core = core_of(pile);
  return std::ranges::any_of(core, [&](const kept_moment& each) {
    return bytes_of_a_block({&each, 1}) != bytes_of_a_block(core);
  });
}

}  // namespace

pile_finder::pile_finder(const clock_state& clock, const step_timeline& steps,
                         program_traits traits)
    : clock_(clock), traits_(traits) {
  if (const auto loops = find_loops(clock, clock_state::fewest_steps); !loops.empty())
    likeliest_loop_ = loops.front().kernels;
  // Whatever a server piles up before its load is its set-up.
  warmup_ends_ = static_cast<double>(clock.load_began) - 2;
  if (clock.given_warmup <= 0 || steps.steps == 0) return;
  const auto point =
      std::ranges::lower_bound(steps.points, clock.given_warmup, {}, &step_timeline::point::steps);
  if (point != steps.points.end())
    warmup_ends_ =
        std::max(warmup_ends_,
                 static_cast<double>(clock.count_by(clock_state::all_calls, point->last_bucket)));
}

bool pile_finder::is_a_leak(const turn_series& line, moments pile) const {
  const pile_span span(pile);
  const auto run_ends = static_cast<double>(clock_.calls());
  // Blocks that are allocated in a single burst are usually an array of arrays. In a program that
  // never launches a kernel they may be a loop, which is a leak if they have one size and are never
  // freed.
  if (rise_of(line, pile).turns < several_blocks) {
    const bool has_launched = clock_.kernels.size() > clock_state::first_kernel;
    const bool is_never_freed = line.blocks_left > 0 || traits_.frees_all_at_exit;
    if (has_launched || !is_never_freed || pile.size() < often || has_blocks_of_several_sizes(pile))
      return false;
  }

  if (const kernel_row* marks = marks_during(clock_, span)) {
    const double length_of_steps =
        static_cast<double>(marks->last) - static_cast<double>(marks->first);
    return span.ends_with(marks->last) && span.length >= length_of_steps / 8;
  }
  const kernels_during kernels(clock_, span);
  const double length_of_work = run_ends - static_cast<double>(clock_.load_began);
  const bool is_brief_part_of_a_loop = span.length < length_of_work / 8 && !kernels.has_new_kernel;
  if (is_brief_part_of_a_loop) return false;
  if (span.ends_with(clock_.calls())) return true;
  // If the pile stopped while its loop went on, it is a cache that has filled up.
  if (!kernels.going_on.empty() && kernels.going_on.size() >= kernels.ended.size()) return false;

  // The pile's loop ended before the run did, so it may be the setup. It is a leak if little runs
  // afterwards. A setup typically has just one kernel, which fills each array, and then the rest of
  // the run must be shorter still.
  const double rest = run_ends - span.end;
  const bool is_like_setup = kernels.ended.size() <= 1;
  if (rest < (is_like_setup ? span.length / 3 : 2 * span.length)) return true;
  const bool is_freed_with_its_loop =
      line.blocks_left == 0 && line.last_free <= span.end + span.slack;
  return is_freed_with_its_loop && !is_like_setup &&
         std::ranges::find_first_of(kernels.ended, likeliest_loop_) != kernels.ended.end();
}

block_trend pile_finder::trend_of(const turn_series& line) const {
  const stretches all = line.stretches;
  if (all.empty()) return {};
  const stretches last_quarter = all.last((all.size() + 3) / 4);
  const auto fewest_blocks = [](const turn_series::stretch& each) { return each.fewest.blocks; };
  block_trend trend{.blocks_made = all.back().blocks_made,
                    .most_blocks = most_blocks_in(all),
                    .largest_turn = line.largest_turn,
                    .kept_blocks = fewest_blocks(std::ranges::min(last_quarter, {}, fewest_blocks)),
                    .lag = line.has_shown_cap ? 0 : largest_fall(all),
                    .has_shown_cap = line.has_shown_cap,
                    .is_all_freed = line.blocks_left == 0 &&
                                    line.last_free < static_cast<double>(clock_.calls())};

  const std::vector<kept_moment> kept = kept_moments_of(line);
  if (kept.size() >= several_blocks && rise_of(line, kept).turns >= several_blocks) {
    trend.kind = trend_kind::held;
    trend.rise = rise_of(line, kept);
  }
  // A line may first allocate the setup's arrays and leak only later, so try each suffix of the
  // pile.
  const moments after_warmup(std::ranges::upper_bound(kept, warmup_ends_, {}, &kept_moment::time),
                             kept.end());
  for (moments pile = after_warmup; pile.size() >= several_blocks && !traits_.has_no_loop;
       pile = pile.subspan(1)) {
    const bool is_suffix = pile.size() < after_warmup.size();
    if (is_suffix && pile.size() == several_blocks) break;
    if (!has_the_pace_of_a_loop(pile, is_suffix)) continue;
    if (!is_a_leak(line, pile)) continue;
    trend.kind = trend_kind::leak;
    trend.rise = rise_of(line, pile);
    trend.sizes_vary = has_blocks_of_several_sizes(pile);
    return trend;
  }
  look_for_resizing(line, trend);
  return trend;
}

}  // namespace vramledger
