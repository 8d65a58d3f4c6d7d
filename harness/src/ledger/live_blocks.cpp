#include "ledger/live_blocks.hpp"

namespace vramledger {

void live_blocks::index(const block_key& key, std::int64_t bytes) {
  if (extents_ && key.space == id_space::memory) extents_->add(key.address, bytes, key);
}

void live_blocks::unindex(const block_key& key) {
  if (extents_ && key.space == id_space::memory) extents_->remove(key.address);
}

std::pair<block*, bool> live_blocks::add(const block_key& key, std::int64_t bytes) {
  index(key, bytes);
  if (spare_.empty()) {
    const auto [entry, is_new] = by_key_.try_emplace(key);
    return {&entry->second, is_new};
  }
  spare_.key() = {key.address, key.space, key.pool};  // by member: it was written so just now
  const auto inserted = by_key_.insert(std::move(spare_));
  return {&inserted.position->second, inserted.inserted};
}

const block* live_blocks::remove(const block_key& key, call_time began) {
  const auto entry = by_key_.find(key);
  if (entry == by_key_.end() || entry->second.acquired_at > began) return nullptr;
  unindex(key);
  spare_ = by_key_.extract(entry);
  return &spare_.mapped();
}

void live_blocks::map(const events::mapping& changed) {
  if (!changed.shown) return mappings_.remove(changed.address);
  const bool has_own_address = changed.shown->space == id_space::memory;
  if (!has_own_address) mappings_.add(changed.address, changed.bytes, *changed.shown);
}

block* live_blocks::holder_of(std::uint64_t address, pool_id pool) {
  if (block* pooled = find({address, id_space::pooled, pool})) return pooled;
  if (block* at_its_start = find({address, id_space::memory})) return at_its_start;
  if (const auto mapped = mappings_.holder_of(address)) return find(*mapped);
  if (!extents_) {
    extents_.emplace();
    for (const auto& [key, each] : by_key_) index(key, each.bytes);
  }
  const std::optional<block_key> around = extents_->holder_of(address);
  return around ? find(*around) : nullptr;
}

}  // namespace vramledger
