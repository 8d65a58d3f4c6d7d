#include "script/devices/model_heaps.hpp"

#include <algorithm>

#include "common/base/limits.hpp"

namespace vramledger {
namespace {

constexpr extent pool_range{0, 32 * limits::bytes};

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

paged_pool::paged_pool(std::int64_t page) : page_(page) {
  holes_.add(pool_range);
}

extent paged_pool::whole_pages_in(extent hole) const {
  const std::int64_t first = round_up(hole.start, page_) / page_;
  return {first, std::max<std::int64_t>(0, hole.end() / page_ - first)};
}

std::int64_t paged_pool::idle_within(extent pages) const {
  std::int64_t count = 0;
  for (auto run = idle_.lower_bound(pages.start); run != idle_.end() && run->first < pages.end();
       ++run) {
    count += run->second - run->first;
  }
  return count;
}

// A hole's other pages are shared with a block, and so are mapped.
void paged_pool::add_hole(extent hole) {
  const extent pages = whole_pages_in(hole);
  holes_.add(hole, idle_within(pages) == pages.bytes);
}

void paged_pool::mark_idle(extent pages) {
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
std::int64_t paged_pool::claim(extent pages) {
  std::int64_t missing = pages.bytes;
  for (auto run = idle_.lower_bound(pages.start); run != idle_.end() && run->first < pages.end();) {
    missing -= std::min(run->second, pages.end()) - run->first;
    if (run->second > pages.end()) idle_[pages.end()] = run->second;
    run = idle_.erase(run);
  }
  return missing;
}

// The highest go first. Returns how many there were.
std::int64_t paged_pool::unmap_idle(std::int64_t pages) {
  std::int64_t unmapped = 0;
  while (unmapped < pages && !idle_.empty()) {
    const auto run = std::prev(idle_.end());
    const std::int64_t taken = std::min(pages - unmapped, run->second - run->first);
    unmapped += taken;
    run->second -= taken;
    holes_.stop_preferring(run->first * page_);
    if (run->second == run->first) idle_.erase(run);
  }
  return unmapped;
}

std::int64_t paged_pool::allocate(std::int64_t bytes) {
  std::optional<extent> hole = holes_.best_fit(bytes, true);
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

void paged_pool::release(extent block) {
  const extent hole = holes_.absorb_neighbours(block, pool_range);
  const extent empty = whole_pages_in(hole);
  const std::int64_t first = std::max(empty.start, block.start / page_);
  mark_idle({first, std::min(empty.end(), round_up(block.end(), page_) / page_) - first});
  add_hole(hole);
}

void paged_pool::shrink_to(std::int64_t bytes) {
  pages_held_ -= unmap_idle(pages_held_ - bytes / page_);
}

void paged_pool::trim(std::int64_t bytes_to_keep) {
  shrink_to(round_up(bytes_to_keep, page_));
}

}  // namespace vramledger
