#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

namespace vramledger {

struct extent {
  std::int64_t start = 0;
  std::int64_t bytes = 0;
  [[nodiscard]] std::int64_t end() const { return start + bytes; }
};

// The holes in an address range, searched as the driver searches them: the smallest that fits, and
// of equal ones the oldest.
class free_list {
 public:
  // Only a hole marked `preferred` is found when one is asked for.
  [[nodiscard]] std::optional<extent> best_fit(std::int64_t bytes, bool preferred = false) const;
  void add(extent hole, bool preferred = false);
  void remove(extent hole);
  // Removes the holes that touch `freed` and lie within `bounds`, and returns their union with it.
  extent absorb_neighbours(extent freed, extent bounds);
  // Keeps the age of the hole that holds `address`, if there is one.
  void stop_preferring(std::int64_t address);

 private:
  struct entry {
    bool preferred;
    std::int64_t bytes;
    std::uint64_t age;
    std::int64_t start;
    auto operator<=>(const entry&) const = default;
  };
  using position = std::set<entry>::iterator;

  std::set<entry> by_size_;
  std::map<std::int64_t, position> by_start_;
  std::uint64_t clock_ = 0;
};

}  // namespace vramledger
