#include "script/devices/free_list.hpp"

namespace vramledger {

std::optional<extent> free_list::best_fit(std::int64_t bytes, bool preferred) const {
  const auto found = by_size_.lower_bound({preferred, bytes, 0, 0});
  if (found == by_size_.end() || found->preferred != preferred) return std::nullopt;
  return extent{found->start, found->bytes};
}

void free_list::add(extent hole, bool preferred) {
  if (hole.bytes == 0) return;
  by_start_[hole.start] = by_size_.insert({preferred, hole.bytes, ++clock_, hole.start}).first;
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

void free_list::stop_preferring(std::int64_t address) {
  auto holder = by_start_.upper_bound(address);
  if (holder == by_start_.begin()) return;
  --holder;
  if (address >= holder->first + holder->second->bytes) return;
  auto node = by_size_.extract(holder->second);
  node.value().preferred = false;
  holder->second = by_size_.insert(std::move(node)).position;
}

}  // namespace vramledger
