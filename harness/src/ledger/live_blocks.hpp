#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ledger/address_index.hpp"
#include "ledger/block_table.hpp"

namespace vramledger {

// The blocks that are live now, by key and by any address inside them.
class live_blocks {
 public:
  [[nodiscard]] std::size_t size() const { return by_key_.size() - (latest_is_gone_ ? 1 : 0); }

  // Null if there is none.
  block* find(const block_key& key);

  // The place of a key's block, for the caller to fill. If the key is taken, the place still holds
  // that block, and comes with false.
  std::pair<block*, bool> add(const block_key& key, std::int64_t bytes);
  // The block stays readable until the next change. Null if it is unknown, or was acquired after
  // `began`.
  const block* remove(const block_key& key, call_time began);

  template <class Take>
  void remove_all_of(std::uint64_t context, Take take) {
    forget_latest();
    for (const entry* each : by_key_.all()) {
      if (each->value.context != context) continue;
      unindex(each->key);
      take(each->value);
      by_key_.erase(each->key);
    }
  }

  void map(const events::mapping& changed);
  // A block that a pool handed out at this address comes before the memory that it lies in.
  block* holder_of(std::uint64_t address, pool_id pool);
  // The memory under a block that a pool is about to hand out: the innermost block of another pool
  // around it, or else the driver's blocks, of which there are several where pages are mapped.
  const std::vector<block*>& memory_under(const block_key& key, std::int64_t bytes);

 private:
  using entry = block_table::row;

  entry* entry_of(const block_key& key);
  void forget_latest();
  void build_extents();
  void index(const block_key& key, std::int64_t bytes);
  void unindex(const block_key& key);

  block_table by_key_;
  // A loop mostly gets back the address that it has just freed. So the entry that changed last
  // stays in the table when its block goes, and is found without a search.
  entry* latest_ = nullptr;
  bool latest_is_gone_ = false;
  address_index mappings_;
  // Built when an address is first sought inside a block, so that other programs pay nothing.
  std::optional<address_index> extents_;
  std::map<pool_id, address_index> extents_in_pools_;
  std::vector<block*> found_under_;
};

}  // namespace vramledger
