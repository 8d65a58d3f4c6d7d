#pragma once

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

  // Returns the block for the caller to fill in, and whether the key is new. If it is not, the old
  // block is still there to be read.
  std::pair<block*, bool> add(const block_key& key, std::int64_t bytes);
  // Returns the removed block, which stays readable until the next change. Null if it is unknown,
  // or was acquired after `began`.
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

  template <class Visit>
  void each(Visit visit) {
    forget_latest();
    for (const entry* live : by_key_.all()) visit(live->value);
  }

  void map(const events::mapping& changed);
  // The block that contains an address. A pool's block that starts there is preferred to its chunk.
  block* holder_of(std::uint64_t address, pool_id pool);
  // The allocations that contain a pool's new block: the innermost block of another pool, or else
  // the driver's. There can be several where pages are mapped one by one.
  const std::vector<block*>& memory_under(const block_key& key, std::int64_t bytes);
  // The driver's allocation at an address, or the window that is mapped there. Null if neither.
  const address_index::extent* allocation_at(std::uint64_t address);
  // Whether windows are mapped at all the addresses from `first` up to `end`.
  [[nodiscard]] bool is_mapped(std::uint64_t first, std::uint64_t end) const;
  const address_index& blocks_of(pool_id pool);

 private:
  using entry = block_table::row;

  entry* entry_of(const block_key& key);
  void forget_latest();
  void build_extents();
  address_index& extents_in(pool_id pool);
  void index(const block_key& key, std::int64_t bytes);
  void unindex(const block_key& key);

  block_table by_key_;
  // A loop usually gets back the address that it has just freed. So the latest entry stays in the
  // table when its block is freed, and is found again without a search.
  entry* latest_ = nullptr;
  bool latest_is_gone_ = false;
  address_index mappings_;
  // Built at the first search for an address inside a block, so that most programs pay nothing.
  std::optional<address_index> extents_;
  std::vector<address_index> extents_in_pools_;  // by pool
  std::vector<block*> found_under_;
};

}  // namespace vramledger
