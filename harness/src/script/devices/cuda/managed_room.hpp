#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace vramledger {

// Managed memory beyond what the card has free can hang it. The pages that are on the card are
// already off its free figure, though, and must not count a second time.
class managed_room {
 public:
  void add(std::uint64_t address, std::int64_t bytes) { blocks_[address] = {bytes}; }
  void remove(std::uint64_t address) { blocks_.erase(address); }

  // Any other address changes nothing.
  void note_move(std::uint64_t address, bool to_card) {
    const auto found = blocks_.find(address);
    if (found != blocks_.end()) found->second.may_be_on_card = to_card;
  }

  // What could yet move to the card. `unexplained` is how much more its free figure has fallen than
  // our plain memory explains. A page counts as on the card only where that agrees with what we
  // did.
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
