#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "common/data/event.hpp"

namespace vramledger {

// Finds the block that holds an address.
class address_index {
 public:
  void add(std::uint64_t start, std::int64_t bytes, block_key block) {
    by_start_[start] = {static_cast<std::uint64_t>(bytes), block};
  }
  void remove(std::uint64_t start) { by_start_.erase(start); }

  // Visits each block that overlaps the addresses from `first` up to `end`.
  template <class Visit>
  void each_between(std::uint64_t first, std::uint64_t end, Visit visit) const {
    if (const auto around = holder_of(first)) visit(*around);
    for (auto each = by_start_.upper_bound(first); each != by_start_.end() && each->first < end;
         ++each)
      visit(each->second.block);
  }

  [[nodiscard]] std::optional<block_key> holder_of(std::uint64_t address) const {
    const auto after = by_start_.upper_bound(address);
    if (after == by_start_.begin()) return std::nullopt;
    const auto& [start, found] = *std::prev(after);
    return address - start < found.bytes ? std::optional(found.block) : std::nullopt;
  }

 private:
  struct extent {
    std::uint64_t bytes;
    block_key block;
  };

  std::map<std::uint64_t, extent> by_start_;
};

}  // namespace vramledger
