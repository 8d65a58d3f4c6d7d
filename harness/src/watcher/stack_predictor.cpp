#include "watcher/stack_predictor.hpp"

#include <bit>

#include "base/hash.hpp"

namespace vramledger {
namespace {

constexpr std::uint64_t unwinds_for_one_line = 8;
constexpr std::uint64_t unwinds_for_several = 256;

// Sizes that never repeat would have every allocation unwound, and use memory without end.
constexpr std::size_t most_looks_in_range = 1024;
constexpr std::size_t most_looks = 32'768;

// Sizes within a factor of two look alike, at any depth.
allocation_look blurred(allocation_look look) {
  look.bytes = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(look.bytes)));
  look.stack_depth = 0;
  return look;
}

}  // namespace

std::size_t stack_predictor::look_hash::operator()(const allocation_look& look) const noexcept {
  return hash_of_parts(look.bytes, look.stack_depth, look.range, look.device, look.measure);
}

[[gnu::noinline]] stack_predictor::history& stack_predictor::history_of(
    const allocation_look& look) {
  auto known = histories_.find(look);
  if (known == histories_.end()) {
    const bool has_room =
        histories_.size() < most_looks && ++looks_in_range_[look.range] <= most_looks_in_range;
    known = histories_.try_emplace(has_room ? look : blurred(look)).first;
  }
  latest_look_ = look;
  return *(latest_ = &known->second);
}

bool stack_predictor::history::is_due_for_unwinding() const {
  const std::uint64_t first_few = followed_by.empty() ? unwinds_for_one_line : unwinds_for_several;
  const bool is_power_of_two = (allocations & (allocations - 1)) == 0;  // has_single_bit is a call
  return allocations <= first_few || is_power_of_two;
}

[[gnu::noinline]] stack_id stack_predictor::history::learn(stack_id seen) {
  const bool has_several_lines = !followed_by.empty() || (allocations > 1 && seen != latest);
  if (has_several_lines) followed_by[latest] = seen;
  return latest = seen;
}

stack_id stack_predictor::history::predict() {
  if (followed_by.empty()) return latest;
  if (const auto next = followed_by.find(latest); next != followed_by.end()) latest = next->second;
  return latest;
}

}  // namespace vramledger
