#include "watch/core/scope_sink.hpp"

namespace vramledger {
namespace {

template <class... Kinds>
bool is_one_of(const event& what) {
  return (std::holds_alternative<Kinds>(what) || ...);
}

}  // namespace

void scope_sink::take(const event& what) {
  if (const auto* taken = std::get_if<events::acquire>(&what)) return take_block(*taken);
  if (const auto* retired = std::get_if<events::retire>(&what))
    return own_.sink.book(events::release{retired->key});
  const bool concerns_only_the_process =
      is_one_of<events::step, events::bare_context, events::reading, events::count,
                events::pool_named, events::pool_lost, events::refusal>(what);
  if (!concerns_only_the_process) own_.sink.take(what);
}

void scope_sink::take_block(events::acquire taken) {
  // The first CUDA call of any kind may make these, and they stay.
  if (taken.measure == gauge::modules || taken.measure == gauge::contexts) return;
  if (is_paused_ || taken.role == block_role::pool) return;
  if (taken.origin.is_first_use) taken.role = block_role::cache;
  // Frameworks make their streams and events at first use too.
  const bool may_be_first_use = taken.role == block_role::cache ||
                                taken.origin.is_in_caching_library || !counts_bytes(taken.measure);
  if (skips_first_uses_ && may_be_first_use) return;
  if (taken.measure == gauge::pooled) {
    pools_.insert(taken.key.pool);
    // Some chunks are known for what they are only by their first block.
    if (process_.how_memory_is_found(taken.key.pool) == pool_memory::audited) {
      if (const auto chunk = own_.sink.device_memory_at(taken.key.address)) {
        own_.sink.withdraw(chunk->key);
        --allocations_;
      }
    }
    if (is_seen_unaided(process_.how_memory_is_found(taken.key.pool)))
      taken.measure = gauge::allocated;
  }
  if (counts_bytes(taken.measure) && taken.bytes > 0) ++allocations_;
  taken.device = 0;
  taken.backed = backing::none;
  taken.origin.position.range = own_range(taken.origin.position.range);
  own_.sink.book(taken);
}

std::vector<block_key> scope_sink::keys_at(std::uint64_t address) const {
  std::vector<block_key> keys{{address}};
  for (const pool_id pool : pools_) keys.push_back({address, id_space::pooled, pool});
  return keys;
}

void scope_sink::forget(std::uint64_t address) {
  for (const block_key& key : keys_at(address)) own_.sink.book(events::release{key});
}

std::int64_t scope_sink::size_of(std::uint64_t address) {
  std::int64_t bytes = 0;
  for (const block_key& key : keys_at(address)) {
    if (const block* live = own_.sink.find(key)) bytes += live->bytes;
  }
  return bytes;
}

std::int64_t scope_sink::live_bytes() const {
  std::int64_t bytes = 0;
  for (const gauge measure : all_gauges) {
    if (counts_bytes(measure)) bytes += own_.sink.level(0, measure).value_or(0);
  }
  return bytes;
}

// The context is counted last, since the first scope opens before there is one.
std::int64_t scope_sink::held_beside() const {
  std::int64_t contexts = 0;
  for (const device_state& device : process_.state().devices.rows())
    contexts += device.context_bytes;
  return contexts + std::max(live_at_start_, live_in_process() - live_bytes());
}

std::int64_t scope_sink::live_in_process() const {
  std::int64_t bytes = 0;
  for (const device_state& device : process_.state().devices.rows()) {
    const account_id live = device.has_net_figures() ? device.net_taken_exact : device.taken_exact;
    bytes += process_.state().accounts[live].level;
  }
  return bytes;
}

// The scope has only the ranges in which it saw a block.
range_id scope_sink::own_range(range_id of_process) {
  if (const auto known = own_ranges_.find(of_process); known != own_ranges_.end())
    return known->second;
  const range_id parent = own_range(process_ranges_.nodes[of_process].parent);
  const range_id own = own_.ranges.enter(parent, process_ranges_.shown_name(of_process)).range;
  return own_ranges_[of_process] = own;
}

}  // namespace vramledger
