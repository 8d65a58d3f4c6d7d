#include "measure/summary/pile_finder.hpp"

#include <algorithm>
#include <cmath>

#include "ledger/loop_finder.hpp"
#include "measure/summary/resizing.hpp"

namespace vramledger {
namespace {

using moments = std::span<const kept_moment>;
using stretches = std::span<const turn_series::stretch>;

// So many moments make a pile wherever they lie. Fewer may be workspaces made on first use.
constexpr std::size_t many_moments = 6;

// The most by which a level fell from one stretch to a later one.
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
  // The run may end while the line holds its temporaries. It has shown how many of those it frees:
  // one that climbs to 52 blocks and falls by 12 has kept no more than 40.
  const stretches later = all.subspan(all.size() / 4);
  const double most_kept = most_blocks_in(later) - largest_fall(later);

  // The fewest blocks that it holds from each stretch on.
  std::vector<turn_series::level> floors(all.size() + 1, line.latest);
  for (std::size_t index = all.size(); index-- > 0;) {
    const bool is_lower = all[index].fewest.blocks <= floors[index + 1].blocks;
    floors[index] = is_lower ? all[index].fewest : floors[index + 1];
  }
  std::vector<kept_moment> kept;
  for (std::size_t index = 0; index < all.size(); ++index) {
    kept_moment moment{all[index].time, floors[index], floors[index + 1], index};
    moment.after.blocks = std::min(moment.after.blocks, most_kept);
    if (moment.after.blocks > moment.before.blocks) kept.push_back(moment);
  }
  return kept;
}

double bytes_of_a_block(moments pile) {
  return (pile.back().after.bytes - pile.front().before.bytes) /
         (pile.back().after.blocks - pile.front().before.blocks);
}

// The first moment may hold a block that merely stays, and the last some temporaries.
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
  // The line may have given back something larger meanwhile, which pays for no pile.
  if (block <= 0) block = pile.back().after.bytes / pile.back().after.blocks;
  return {.bytes = std::round(blocks * block),
          .blocks = blocks,
          .blocks_made = made,
          .turns = end.turns - start.turns,
          .calls = end.time - start.time};
}

struct pace {
  explicit pace(moments pile)
      : mean((pile.back().time - pile.front().time) / static_cast<double>(pile.size() - 1)),
        of_a_block((pile.back().time - pile.front().time) /
                   (pile.back().after.blocks - pile.front().after.blocks)) {
    for (std::size_t next = 1; next < pile.size(); ++next)
      longest = std::max(longest, pile[next].time - pile[next - 1].time);
  }

  [[nodiscard]] bool is_even() const { return longest <= 1.25 * mean + 1; }

  double mean;  // in calls from one moment to the next
  double of_a_block;
  double longest = 0;
};

moments later_half_of(moments pile) {
  return pile.subspan((pile.size() - 1) / 2);
}

// Whether the moments come as a loop's do. A cache's misses come ever more rarely.
bool has_the_pace_of_a_loop(moments pile, bool is_only_the_end) {
  const pace whole(pile);
  if (pile.size() < many_moments) return whole.is_even() && whole.mean >= often;
  if (is_only_the_end) return whole.is_even();
  const pace earlier(pile.first((pile.size() + 1) / 2));
  return pace(later_half_of(pile)).of_a_block <= 3 * earlier.of_a_block + 1;
}

// Where a pile lies in the run, in calls. Its later half counts, since its first block may be one
// that merely stays.
struct pile_span {
  explicit pile_span(moments pile) : end(pile.back().time) {
    const pace latest(later_half_of(pile));
    length = std::min(latest.of_a_block * (pile.back().after.blocks - pile.front().before.blocks),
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
  double slack = 0;  // for so long the next block may still be to come
};

// The kernels that ran while a pile grew.
struct kernels_beside {
  kernels_beside(const clock_state& clock, const pile_span& span) {
    for (kernel_id id = clock_state::first_kernel; id < clock.kernels.size(); ++id) {
      const kernel_row& kernel = clock.kernels[id];
      if (kernel.symbols_row != 0 || !span.overlaps(kernel)) continue;
      (span.ends_with(kernel.last) ? ended : going_on).push_back(id);
      has_a_new_one |= span.begins_with(kernel.first) && kernel.launches >= several_blocks;
    }
  }

  std::vector<kernel_id> ended;  // with the pile
  std::vector<kernel_id> going_on;
  bool has_a_new_one = false;
};

// Null if the pile lies outside all steps that the program or its framework marks.
const kernel_row* marks_beside(const clock_state& clock, const pile_span& span) {
  if (!clock.has_marks() && !clock.has_frameworks_steps()) return nullptr;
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
                         bool frees_all_at_exit, bool has_no_loop)
    : clock_(clock), frees_all_at_exit_(frees_all_at_exit), has_no_loop_(has_no_loop) {
  if (const auto loops = find_loops(clock, clock_state::fewest_steps); !loops.empty())
    likeliest_loop_ = loops.front().kernels;
  if (clock.given_warmup <= 0 || steps.steps == 0) return;
  const auto point =
      std::ranges::lower_bound(steps.points, clock.given_warmup, {}, &step_timeline::point::steps);
  if (point != steps.points.end())
    warmup_ends_ = static_cast<double>(clock.count_by(clock_state::all_calls, point->last_bucket));
}

bool pile_finder::is_a_leak(const turn_series& line, moments pile) const {
  const pile_span span(pile);
  const auto run_ends = static_cast<double>(clock_.calls());
  // Blocks with nothing between them are one array of arrays. Where no kernel ever runs they may
  // be a loop too, and then only what is never freed, and all of one size, tells a leak.
  if (rise_of(line, pile).turns < several_blocks) {
    const bool has_launched = clock_.kernels.size() > clock_state::first_kernel;
    const bool is_lost = line.blocks_left > 0 || frees_all_at_exit_;
    if (has_launched || !is_lost || pile.size() < often || has_blocks_of_several_sizes(pile))
      return false;
  }

  if (const kernel_row* marks = marks_beside(clock_, span)) {
    const double length_of_steps =
        static_cast<double>(marks->last) - static_cast<double>(marks->first);
    return span.ends_with(marks->last) && span.length >= length_of_steps / 8;
  }
  const kernels_beside kernels(clock_, span);
  const bool is_a_moment_of_a_longer_loop = span.length < run_ends / 8 && !kernels.has_a_new_one;
  if (is_a_moment_of_a_longer_loop) return false;
  if (span.ends_with(clock_.calls())) return true;
  // A cache is full while its loop goes on.
  if (!kernels.going_on.empty() && kernels.going_on.size() >= kernels.ended.size()) return false;

  // Its loop is over. A set-up mostly has one kernel, which fills each array.
  const double rest = run_ends - span.end;
  const bool is_only_filled = kernels.ended.size() <= 1;
  if (rest < (is_only_filled ? span.length / 3 : 2 * span.length)) return true;
  const bool is_freed_with_its_loop =
      line.blocks_left == 0 && line.last_free <= span.end + span.slack;
  return is_freed_with_its_loop && !is_only_filled &&
         std::ranges::find_first_of(kernels.ended, likeliest_loop_) != kernels.ended.end();
}

block_trend pile_finder::trend_of(const turn_series& line) const {
  const stretches all = line.stretches;
  if (all.empty()) return {};
  const stretches last_quarter = all.last((all.size() + 3) / 4);
  block_trend trend{.blocks_made = all.back().blocks_made,
                    .most_blocks = most_blocks_in(all),
                    .largest_turn = line.largest_turn,
                    .kept_blocks = std::ranges::min(last_quarter, {},
                                                    [](const turn_series::stretch& each) {
                                                      return each.fewest.blocks;
                                                    })
                                       .fewest.blocks,
                    .lag = line.has_shown_cap ? 0 : largest_fall(all),
                    .has_shown_cap = line.has_shown_cap,
                    .is_given_back = line.blocks_left == 0 &&
                                     line.last_free < static_cast<double>(clock_.calls())};

  const std::vector<kept_moment> kept = kept_moments_of(line);
  if (kept.size() >= several_blocks && rise_of(line, kept).turns >= several_blocks) {
    trend.kind = trend_kind::held;
    trend.rise = rise_of(line, kept);
  }
  // A line may first make the set-up's arrays, and leak only later.
  const moments after_warmup(std::ranges::upper_bound(kept, warmup_ends_, {}, &kept_moment::time),
                             kept.end());
  for (moments pile = after_warmup; pile.size() >= several_blocks && !has_no_loop_;
       pile = pile.subspan(1)) {
    const bool is_only_the_end = pile.size() < after_warmup.size();
    if (is_only_the_end && pile.size() == several_blocks) break;
    if (!has_the_pace_of_a_loop(pile, is_only_the_end)) continue;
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
