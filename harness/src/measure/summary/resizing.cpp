#include "measure/summary/resizing.hpp"

#include <algorithm>
#include <cmath>

namespace vramledger {
namespace {

using stretch = turn_series::stretch;

// The slope between each pair of stretches, in bytes per allocation, sorted. Their median (the
// Theil-Sen estimate) is not moved by a spike, or by a pool that sometimes hands out a larger
// block.
std::vector<double> slopes_of(std::span<const stretch> all) {
  std::vector<double> slopes;
  for (std::size_t later = 1; later < all.size(); ++later) {
    for (const stretch& earlier : all.first(later)) {
      slopes.push_back((all[later].most.bytes - earlier.most.bytes) /
                       std::max(all[later].blocks_made - earlier.blocks_made, 1.0));
    }
  }
  std::ranges::sort(slopes);
  return slopes;
}

bool shrinks(const stretch& earlier, const stretch& later) {
  return later.most.blocks == earlier.most.blocks && later.most.bytes < earlier.most.bytes;
}

}  // namespace

void look_for_resizing(const turn_series& line, block_trend& trend) {
  // The first stretch is left out, since it has no old block that is live with the new one.
  const auto all = std::span(line.stretches).subspan(1);
  if (all.size() < several_blocks) return;
  trend.sizes_vary = std::ranges::adjacent_find(all, shrinks) != all.end();
  const stretch& last = all.back();
  const auto first_half = all.first((all.size() + 1) / 2);
  const auto has_as_many_blocks = [&](const stretch& each) {
    return each.most.blocks >= last.most.blocks;
  };
  if (last.most.bytes <= all[all.size() / 3].most.bytes ||
      std::ranges::none_of(first_half, has_as_many_blocks))
    return;

  // Four slopes in five must be positive. With few stretches that could be chance, so all must be.
  const std::vector<double> slopes = slopes_of(all);
  const double low_slope = slopes[all.size() < often ? 0 : slopes.size() / 5];
  if (low_slope <= 0) return;
  const double slope = slopes[slopes.size() / 2];
  trend.kind = trend_kind::resized;
  trend.sizes_vary = low_slope != slope;
  trend.rise = {.bytes = std::round(slope * last.blocks_made),
                .blocks_made = last.blocks_made,
                .turns = last.turns,
                .calls = last.time - line.first_time};
}

}  // namespace vramledger
