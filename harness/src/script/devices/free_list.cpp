#include "script/devices/free_list.hpp"

namespace vramledger {

std::optional<extent> free_list::best_fit(std::int64_t bytes, hole_kind kind) const {
  const auto found = by_size_.lower_bound({.kind = kind, .bytes = bytes});
  if (found == by_size_.end() || found->kind != kind) return std::nullopt;
  return extent{found->start, found->bytes};
}

void free_list::add(extent hole, hole_kind kind) {
  if (hole.bytes == 0) return;
  by_start_[hole.start] =
      by_size_.insert({.kind = kind, .bytes = hole.bytes, .age = ++clock_, .start = hole.start})
          .first;
}

void free_list::remove(extent hole) {
  const auto found = by_start_.find(hole.start);
  by_size_.erase(found->second);
  by_start_.erase(found);
}

extent free_list::absorb_neighbours(extent freed, extent bounds) {
  auto next = by_start_.lower_bound(freed.start);
  if (next != by_start_.end() && next->first == freed.end() && freed.end() < bounds.end()) {
    freed.bytes += next->second->bytes;
    by_size_.erase(next->second);
    next = by_start_.erase(next);
  }
  if (next == by_start_.begin() || freed.start == bounds.start) return freed;
  const auto previous = std::prev(next);
  if (previous->first + previous->second->bytes != freed.start) return freed;
  freed = {previous->first, previous->second->bytes + freed.bytes};
  by_size_.erase(previous->second);
  by_start_.erase(previous);
  return freed;
}

void free_list::mark_unmapped(std::int64_t address) {
  auto holder = by_start_.upper_bound(address);
  if (holder == by_start_.begin()) return;
  --holder;
  if (address >= holder->first + holder->second->bytes) return;
  auto node = by_size_.extract(holder->second);
  node.value().kind = hole_kind::plain;
  holder->second = by_size_.insert(std::move(node)).position;
}

}  // namespace vramledger
