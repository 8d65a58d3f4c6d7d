#include "measure/summary/turn_series.hpp"

#include <algorithm>

namespace vramledger {
namespace {

using level = turn_series::level;
using stretch = turn_series::stretch;

double real(std::int64_t count) {
  return static_cast<double>(count);
}

level operator+(level some, level other) {
  return {some.blocks + other.blocks, some.bytes + other.bytes};
}

level operator-(level some, level other) {
  return {some.blocks - other.blocks, some.bytes - other.bytes};
}

turn_series series_of_one(const turn_timeline& timeline) {
  turn_series series{.latest = {real(timeline.latest_blocks), real(timeline.latest_bytes)},
                     .first_time = real(timeline.first_time),
                     .last_free = real(timeline.last_free),
                     .blocks_left = real(timeline.blocks),
                     .largest_turn = real(timeline.largest_turn),
                     .has_shown_cap = timeline.times_at_top >= often};
  for (const turn_stretch& each : std::span(timeline.stretches).first(timeline.used)) {
    series.stretches.push_back({.time = real(each.time),
                                .turn_breaks = real(each.turn_breaks),
                                .blocks_made = real(each.blocks_made),
                                .turns = real(each.turns),
                                .fewest = {real(each.fewest_blocks), real(each.bytes_at_fewest)},
                                .most = {real(each.most_blocks), real(each.most_bytes)}});
  }
  return series;
}

// The end of one site's stretch, or that site's last free.
struct change_of_level {
  double time = 0;
  const turn_series* site = nullptr;
  std::size_t index = 0;  // of the stretch; for the free, the number of stretches
};

// Estimates what a site holds after its last turn, assuming that it frees as much as it did before.
level held_after_last_turn(const turn_series& site) {
  double fall = 0;
  for (std::size_t next = site.stretches.size() / 2 + 1; next < site.stretches.size(); ++next)
    fall =
        std::max(fall, site.stretches[next - 1].most.blocks - site.stretches[next].fewest.blocks);
  const double blocks = std::max(site.latest.blocks - fall, site.blocks_left);
  return {blocks, site.latest.bytes * blocks / std::max(site.latest.blocks, 1.0)};
}

// The least that a site holds before its `change_of_level` of this index.
level held_before(const turn_series& site, std::size_t index) {
  if (index < site.stretches.size()) return site.stretches[index].fewest;
  if (index == site.stretches.size()) return held_after_last_turn(site);
  const double block = site.latest.bytes / std::max(site.latest.blocks, 1.0);
  return {site.blocks_left, site.blocks_left * block};
}

// Joins stretches until there are about `most_stretches`, with equally many allocations in each.
std::vector<stretch> thinned(const std::vector<stretch>& all) {
  if (all.size() <= turn_timeline::most_stretches) return all;
  const double share = all.back().blocks_made / turn_timeline::most_stretches;
  std::vector<stretch> fewer;
  double full_at = 0;
  for (stretch next : all) {
    if (!fewer.empty() && fewer.back().blocks_made < full_at) {
      const stretch earlier = fewer.back();
      fewer.pop_back();
      if (earlier.fewest.blocks <= next.fewest.blocks) next.fewest = earlier.fewest;
      next.most = {std::max(next.most.blocks, earlier.most.blocks),
                   std::max(next.most.bytes, earlier.most.bytes)};
    } else {
      full_at = (fewer.empty() ? 0 : fewer.back().blocks_made) + share;
    }
    fewer.push_back(next);
  }
  return fewer;
}

}  // namespace

// During each stretch of one site, the other sites count with the least that they held.
turn_series series_of(std::span<const turn_timeline* const> timelines) {
  std::vector<turn_series> sites;
  for (const turn_timeline* each : timelines) {
    if (each->used > 0) sites.push_back(series_of_one(*each));
  }
  if (sites.size() <= 1) return sites.empty() ? turn_series{} : std::move(sites[0]);

  turn_series sum{.first_time = sites[0].first_time};
  std::vector<change_of_level> changes;
  for (const turn_series& site : sites) {
    for (std::size_t index = 0; index < site.stretches.size(); ++index)
      changes.push_back({.time = site.stretches[index].time, .site = &site, .index = index});
    changes.push_back({.time = std::max(site.last_free, site.stretches.back().time),
                       .site = &site,
                       .index = site.stretches.size()});
    sum.first_time = std::min(sum.first_time, site.first_time);
    sum.last_free = std::max(sum.last_free, site.last_free);
    sum.blocks_left += site.blocks_left;
    sum.largest_turn = std::max(sum.largest_turn, site.largest_turn);
  }
  std::ranges::stable_sort(changes, {}, &change_of_level::time);

  level held;
  stretch so_far;
  double most_blocks = 0;
  double blocks_at_turn = 0;
  for (const auto& [time, site, index] : changes) {
    const level of_others = held - held_before(*site, index);
    held = of_others + held_before(*site, index + 1);
    if (index == site->stretches.size()) continue;
    const stretch& own = site->stretches[index];
    const stretch before = index == 0 ? stretch{} : site->stretches[index - 1];
    // Several stacks may allocate in one turn.
    const bool is_same_turn = own.turn_breaks == so_far.turn_breaks;
    if (!is_same_turn)
      blocks_at_turn =
          of_others.blocks + std::max(own.fewest.blocks, own.most.blocks - site->largest_turn);
    sum.largest_turn =
        std::max(sum.largest_turn, of_others.blocks + own.most.blocks - blocks_at_turn);
    so_far = {
        .time = time,
        .turn_breaks = own.turn_breaks,
        .blocks_made = so_far.blocks_made + own.blocks_made - before.blocks_made,
        .turns = so_far.turns + std::max(own.turns - before.turns - (is_same_turn ? 1 : 0), 0.0),
        .fewest = of_others + own.fewest,
        .most = of_others + own.most};
    sum.stretches.push_back(so_far);
    sum.latest = of_others + site->latest;
    const bool is_temporary =
        own.most.blocks < several_blocks && site->stretches.back().turns >= often;
    if (so_far.most.blocks >= most_blocks) sum.has_shown_cap = site->has_shown_cap || is_temporary;
    most_blocks = std::max(most_blocks, so_far.most.blocks);
  }
  sum.stretches = thinned(sum.stretches);
  return sum;
}

}  // namespace vramledger
