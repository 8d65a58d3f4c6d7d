#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "script/devices/device.hpp"

namespace vramledger {

// Tracks which managed blocks may be on the card. Allocating more managed memory than the card has
// free can hang the card. But pages that are already there have lowered its free memory, and must
// not count twice.
class managed_blocks {
 public:
  void add(std::uint64_t address, std::int64_t bytes) { blocks_[address] = {bytes}; }
  void remove(std::uint64_t address) { blocks_.erase(address); }

  // Ignores an address that is not a managed block.
  void note_move(std::uint64_t address, side to) {
    const auto found = blocks_.find(address);
    if (found != blocks_.end()) found->second.may_be_on_card = to == side::device;
  }

  // The bytes that could still move to the card. `unexplained` is the fall in the card's free
  // memory that our other allocations do not explain. With 10 GiB managed, of which 6 were sent to
  // the card, and 4 GiB unexplained, 4 count as on the card and the result is 6 GiB.
  [[nodiscard]] std::int64_t bytes_off_card(std::int64_t unexplained) const {
    std::int64_t all = 0;
    std::int64_t sent = 0;
    for (const auto& [address, each] : blocks_) {
      all += each.bytes;
      if (each.may_be_on_card) sent += each.bytes;
    }
    return all - std::clamp<std::int64_t>(unexplained, 0, sent);
  }

 private:
  struct block {
    std::int64_t bytes = 0;
    bool may_be_on_card = false;
  };

  std::map<std::uint64_t, block> blocks_;
};

}  // namespace vramledger
