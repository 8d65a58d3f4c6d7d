#include "ledger/live_blocks.hpp"

#include <utility>

namespace vramledger {

void live_blocks::index(const block_key& key, std::int64_t bytes) {
  if (extents_ && key.space == id_space::memory) extents_->add(key.address, bytes, key);
}

void live_blocks::unindex(const block_key& key) {
  if (extents_ && key.space == id_space::memory) extents_->remove(key.address);
}

live_blocks::entry* live_blocks::entry_of(const block_key& key) {
  if (latest_ != nullptr && latest_->first == key) return latest_is_gone_ ? nullptr : latest_;
  const auto found = by_key_.find(key);
  return found != by_key_.end() ? &*found : nullptr;
}

[[gnu::noinline]] void live_blocks::forget_latest() {
  if (std::exchange(latest_is_gone_, false)) by_key_.erase(block_key(latest_->first));
  latest_ = nullptr;
}

block* live_blocks::find(const block_key& key) {
  entry* found = entry_of(key);
  return found != nullptr ? &found->second : nullptr;
}

std::pair<block*, bool> live_blocks::add(const block_key& key, std::int64_t bytes) {
  index(key, bytes);
  if (latest_ != nullptr && latest_->first == key)
    return {&latest_->second, std::exchange(latest_is_gone_, false)};
  forget_latest();
  const auto [added, is_new] = by_key_.try_emplace(key);
  latest_ = &*added;
  return {&added->second, is_new};
}

const block* live_blocks::remove(const block_key& key, call_time began) {
  entry* found = entry_of(key);
  if (found == nullptr || found->second.acquired_at > began) return nullptr;
  unindex(key);
  if (found != latest_) forget_latest();
  latest_ = found;
  latest_is_gone_ = true;
  return &found->second;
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
    forget_latest();
    extents_.emplace();
    for (const auto& [key, each] : by_key_) index(key, each.bytes);
  }
  const std::optional<block_key> around = extents_->holder_of(address);
  return around ? find(*around) : nullptr;
}

}  // namespace vramledger
