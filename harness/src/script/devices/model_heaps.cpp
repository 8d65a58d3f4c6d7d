#include "script/devices/model_heaps.hpp"

#include <algorithm>

#include "common/base/limits.hpp"

namespace vramledger {
namespace {

constexpr extent mem_pool_range{0, 32 * limits::bytes};

}  // namespace

std::int64_t packed_heap::allocate(std::int64_t bytes) {
  std::optional<extent> hole = holes_.best_fit(bytes);
  if (hole) {
    holes_.remove(*hole);
  } else if (spare_.empty()) {
    hole = extent{granules_++ * granule_, granule_};
  } else {
    hole = extent{spare_.back(), granule_};
    spare_.pop_back();
  }
  holes_.add({hole->start + bytes, hole->bytes - bytes});
  return hole->start;
}

void packed_heap::release(extent block) {
  const extent hole =
      holes_.absorb_neighbours(block, {block.start / granule_ * granule_, granule_});
  if (hole.bytes == granule_) {
    spare_.push_back(hole.start);
  } else {
    holes_.add(hole);
  }
}

mem_pool_heap::mem_pool_heap(std::int64_t page) : page_(page) {
  holes_.add(mem_pool_range);
}

extent mem_pool_heap::whole_pages_in(extent hole) const {
  const std::int64_t first = round_up(hole.start, page_) / page_;
  return {first, std::max<std::int64_t>(0, hole.end() / page_ - first)};
}

std::int64_t mem_pool_heap::idle_within(extent pages) const {
  std::int64_t count = 0;
  for (auto run = idle_.lower_bound(pages.start); run != idle_.end() && run->first < pages.end();
       ++run) {
    count += run->second - run->first;
  }
  return count;
}

// Only a hole's whole pages can be unmapped. Those at its ends are shared with a block.
void mem_pool_heap::add_hole(extent hole) {
  const extent pages = whole_pages_in(hole);
  holes_.add(hole, idle_within(pages) == pages.bytes ? free_list::hole_kind::mapped
                                                     : free_list::hole_kind::plain);
}

void mem_pool_heap::mark_idle(extent pages) {
  if (pages.bytes <= 0) return;
  auto run = idle_.emplace(pages.start, pages.end()).first;
  if (run != idle_.begin() && std::prev(run)->second == pages.start) {
    std::prev(run)->second = pages.end();
    run = std::prev(idle_.erase(run));
  }
  if (const auto next = std::next(run); next != idle_.end() && next->first == run->second) {
    run->second = next->second;
    idle_.erase(next);
  }
}

// Puts the first pages of a hole to use, and returns how many of them were not mapped.
std::int64_t mem_pool_heap::claim(extent pages) {
  std::int64_t missing = pages.bytes;
  for (auto run = idle_.lower_bound(pages.start); run != idle_.end() && run->first < pages.end();) {
    missing -= std::min(run->second, pages.end()) - run->first;
    if (run->second > pages.end()) idle_[pages.end()] = run->second;
    run = idle_.erase(run);
  }
  return missing;
}

// Unmaps up to that many idle pages, the highest first. Returns how many it unmapped.
std::int64_t mem_pool_heap::unmap_idle(std::int64_t pages) {
  std::int64_t unmapped = 0;
  while (unmapped < pages && !idle_.empty()) {
    const auto run = std::prev(idle_.end());
    const std::int64_t taken = std::min(pages - unmapped, run->second - run->first);
    unmapped += taken;
    run->second -= taken;
    holes_.mark_unmapped(run->first * page_);
    if (run->second == run->first) idle_.erase(run);
  }
  return unmapped;
}

std::int64_t mem_pool_heap::allocate(std::int64_t bytes) {
  std::optional<extent> hole = holes_.best_fit(bytes, free_list::hole_kind::mapped);
  if (!hole) hole = holes_.best_fit(bytes);
  const extent rest{hole.value().start + bytes, hole->bytes - bytes};
  holes_.remove(*hole);
  const extent empty = whole_pages_in(*hole);
  const std::int64_t needed =
      std::min(empty.end(), round_up(rest.start, page_) / page_) - empty.start;
  const std::int64_t missing = claim({empty.start, std::max<std::int64_t>(0, needed)});
  add_hole(rest);
  // Idle pages from elsewhere are remapped before the pool grows.
  pages_held_ += missing - unmap_idle(missing);
  return hole->start;
}

void mem_pool_heap::release(extent block) {
  const extent hole = holes_.absorb_neighbours(block, mem_pool_range);
  const extent empty = whole_pages_in(hole);
  const std::int64_t first = std::max(empty.start, block.start / page_);
  mark_idle({first, std::min(empty.end(), round_up(block.end(), page_) / page_) - first});
  add_hole(hole);
}

void mem_pool_heap::shrink_to(std::int64_t bytes) {
  pages_held_ -= unmap_idle(pages_held_ - bytes / page_);
}

void mem_pool_heap::trim(std::int64_t bytes_to_keep) {
  shrink_to(round_up(bytes_to_keep, page_));
}

}  // namespace vramledger
