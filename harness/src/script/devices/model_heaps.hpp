#pragma once

#include <vector>

#include "script/devices/free_list.hpp"

// The driver's two allocators, as docs/model.md describes them. Addresses are offsets.

namespace vramledger {

// cudaMalloc of up to one granule.
class packed_heap {
 public:
  explicit packed_heap(std::int64_t granule) : granule_(granule) {}

  std::int64_t allocate(std::int64_t bytes);
  void release(extent block);
  [[nodiscard]] std::int64_t held() const { return (granules_ - std::ssize(spare_)) * granule_; }

 private:
  std::int64_t granule_;
  std::int64_t granules_ = 0;
  std::vector<std::int64_t> spare_;  // addresses of granules that went back
  free_list holes_;
};

// The stream-ordered pool: one address range, with pages mapped under the live blocks.
class paged_pool {
 public:
  explicit paged_pool(std::int64_t page);

  std::int64_t allocate(std::int64_t bytes);
  void release(extent block);
  // Gives idle pages back while more than `bytes` is held.
  void shrink_to(std::int64_t bytes);
  void trim(std::int64_t bytes_to_keep);
  [[nodiscard]] std::int64_t held() const { return pages_held_ * page_; }

 private:
  [[nodiscard]] extent whole_pages_in(extent hole) const;
  [[nodiscard]] std::int64_t idle_within(extent pages) const;
  void add_hole(extent hole);
  void mark_idle(extent pages);
  std::int64_t claim(extent pages);
  std::int64_t unmap_idle(std::int64_t pages);

  std::int64_t page_;
  std::int64_t pages_held_ = 0;
  free_list holes_;
  std::map<std::int64_t, std::int64_t> idle_;  // runs of mapped pages with no block: first to end
};

}  // namespace vramledger
