#pragma once

#include <vector>

#include "script/devices/free_list.hpp"

// The driver's two allocators, as docs/model.md describes them. Addresses are offsets.

namespace vramledger {

// Packs the blocks of cudaMalloc that are no larger than a granule into shared granules.
class packed_heap {
 public:
  explicit packed_heap(std::int64_t granule) : granule_(granule) {}

  std::int64_t allocate(std::int64_t bytes);
  void release(extent block);
  [[nodiscard]] std::int64_t held() const { return (granules_ - std::ssize(spare_)) * granule_; }

 private:
  std::int64_t granule_;
  std::int64_t granules_ = 0;
  std::vector<std::int64_t> spare_;  // addresses of freed granules, for reuse
  free_list holes_;
};

// The stream-ordered pool: one address range, with pages mapped under the live blocks. A block
// takes the smallest hole that fits, and holes that are wholly mapped come first.
class mem_pool_heap {
 public:
  explicit mem_pool_heap(std::int64_t page);

  std::int64_t allocate(std::int64_t bytes);
  void release(extent block);
  // Gives idle pages back while more than `bytes` is held.
  void shrink_to(std::int64_t bytes);
  void trim(std::int64_t bytes_to_keep);
  [[nodiscard]] std::int64_t held() const { return pages_held_ * page_; }

 private:
  // An extent named `pages` counts pages, and not bytes.
  [[nodiscard]] extent whole_pages_in(extent hole) const;
  [[nodiscard]] std::int64_t idle_within(extent pages) const;
  void add_hole(extent hole);
  void mark_idle(extent pages);
  std::int64_t claim(extent pages);
  std::int64_t unmap_idle(std::int64_t pages);

  std::int64_t page_;
  std::int64_t pages_held_ = 0;
  free_list holes_;
  std::map<std::int64_t, std::int64_t>
      idle_;  // runs of mapped pages with no block: first page to end
};

}  // namespace vramledger
