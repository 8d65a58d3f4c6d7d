#include "ledger/block_table.hpp"

#include "common/base/hash.hpp"

namespace vramledger {
namespace {

// Mixed twice, or addresses at some even distances would crowd into one run of slots.
std::uint32_t hash_of(const block_key& key) {
  const std::uint64_t once = hash_of_parts(key.space, key.pool, key.address);
  return static_cast<std::uint32_t>(hash_of_parts(once ^ (once >> 32U)) >> 32U);
}

}  // namespace

// The key's slot, or else the empty one that it would take.
std::size_t block_table::slot_of(const block_key& key, std::uint32_t hash) const {
  for (std::size_t index = wrapped(hash);; index = wrapped(index + 1)) {
    const slot& tried = slots_[index];
    if (tried.is_empty() || (tried.hash == hash && rows_[tried.row].key == key)) return index;
  }
}

[[gnu::noinline]] block_table::row* block_table::find(const block_key& key) {
  const slot& found = slots_[slot_of(key, hash_of(key))];
  return found.is_empty() ? nullptr : &rows_[found.row];
}

// Reuses the row that was freed last, which is the likeliest to be in the CPU's cache.
std::uint32_t block_table::take_row() {
  if (free_rows_.empty()) {
    rows_.emplace_back();
    return static_cast<std::uint32_t>(rows_.size() - 1);
  }
  const std::uint32_t taken = free_rows_.back();
  free_rows_.pop_back();
  return taken;
}

[[gnu::cold, gnu::noinline]] void block_table::double_slots() {
  for (const slot& each : std::exchange(slots_, std::vector<slot>(2 * slots_.size()))) {
    if (!each.is_empty()) slots_[slot_of(rows_[each.row].key, each.hash)] = each;
  }
}

[[gnu::noinline]] std::pair<block_table::row*, bool> block_table::find_or_add(
    const block_key& key) {
  if (2 * size() == slots_.size()) double_slots();
  const std::uint32_t hash = hash_of(key);
  slot& found = slots_[slot_of(key, hash)];
  const bool is_new = found.is_empty();
  if (is_new) {
    found = {hash, take_row()};
    rows_[found.row].key = key;
  }
  return {&rows_[found.row], is_new};
}

// A search stops at an empty slot, so any later key that was probed past the gap moves into it.
void block_table::close_gap(std::size_t gap) {
  for (std::size_t next = wrapped(gap + 1); !slots_[next].is_empty(); next = wrapped(next + 1)) {
    const bool crosses_gap = wrapped(next - slots_[next].hash) >= wrapped(next - gap);
    if (crosses_gap) slots_[std::exchange(gap, next)] = slots_[next];
  }
  slots_[gap] = {};
}

void block_table::erase(const block_key& key) {
  const std::size_t index = slot_of(key, hash_of(key));
  if (slots_[index].is_empty()) return;
  free_rows_.push_back(slots_[index].row);
  close_gap(index);
}

std::vector<const block_table::row*> block_table::all() const {
  std::vector<const row*> found;
  for (const slot& each : slots_) {
    if (!each.is_empty()) found.push_back(&rows_[each.row]);
  }
  return found;
}

}  // namespace vramledger
