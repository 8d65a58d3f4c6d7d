#include "common/data/block_trend.hpp"

#include <algorithm>
#include <tuple>

namespace vramledger {

std::optional<block_trend> joined(const std::optional<block_trend>& some,
                                  const std::optional<block_trend>& other) {
  if (!some || !other) return some ? some : other;
  const bool is_worse = std::tie(other->kind, other->rise.bytes, other->most_blocks) >
                        std::tie(some->kind, some->rise.bytes, some->most_blocks);
  block_trend sum = is_worse ? *other : *some;
  const block_trend& part = is_worse ? *some : *other;
  if (part.kind == sum.kind) {
    sum.rise.bytes += part.rise.bytes;
    sum.rise.blocks += part.rise.blocks;
    sum.rise.blocks_made += part.rise.blocks_made;
  }
  for (const auto count :
       {&block_trend::blocks_made, &block_trend::most_blocks, &block_trend::spread,
        &block_trend::largest_turn, &block_trend::kept_blocks, &block_trend::lag})
    sum.*count += part.*count;
  sum.sizes_vary |= part.sizes_vary;
  return sum;
}

block_trend highest_of(const block_trend& some, const block_trend& other) {
  const auto severity_of = [](const block_trend& trend) {
    return std::pair(trend.kind, trend.rise.bytes / std::max(trend.rise.blocks_made, 1.0));
  };
  block_trend highest = severity_of(other) > severity_of(some) ? other : some;
  for (const auto count :
       {&block_trend::blocks_made, &block_trend::most_blocks, &block_trend::largest_turn,
        &block_trend::kept_blocks, &block_trend::lag})
    highest.*count = std::max(some.*count, other.*count);
  highest.spread = highest.most_blocks -
                   std::min(some.most_blocks - some.spread, other.most_blocks - other.spread);
  highest.sizes_vary = some.sizes_vary || other.sizes_vary;
  return highest;
}

}  // namespace vramledger
