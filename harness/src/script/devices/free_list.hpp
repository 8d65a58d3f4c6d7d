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

// The holes in an address range. As in the driver, a search finds the smallest hole that fits, and
// the oldest among equal ones.
class free_list {
 public:
  // Holes in the stream-ordered pool may be wholly mapped. A search finds only holes of one kind.
  enum class hole_kind : std::uint8_t { plain, mapped };

  [[nodiscard]] std::optional<extent> best_fit(std::int64_t bytes,
                                               hole_kind kind = hole_kind::plain) const;
  void add(extent hole, hole_kind kind = hole_kind::plain);
  void remove(extent hole);
  // Removes the holes that touch `freed` and lie within `bounds`, and returns their union with it.
  extent absorb_neighbours(extent freed, extent bounds);
  // Makes the hole at `address` a plain one, if there is a hole. It keeps its age.
  void mark_unmapped(std::int64_t address);

 private:
  struct entry {
    hole_kind kind;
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
