#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

// nvcc gives all of a constructor's initializers the line of its head, and a code's arrays are
// often made just there. They run in order, so the source can tell which allocation is whose.

namespace vramledger {

struct initializer {
  int line = 0;
  std::string text;       // "density(ctx, nx, ny)"
  std::string arguments;  // without spaces
};

// `lines` begin with a constructor's head, which is `first_line`. Empty if they don't. Initializers
// that only keep a parameter or a zero are left out.
std::vector<initializer> initializers_at(std::span<const std::string> lines, int first_line);

// For each allocation, in order, the initializer that must have made it; none where that is open.
// Initializers with equal arguments are taken to allocate equal blocks, or all to allocate nothing.
std::vector<std::optional<std::size_t>> match_initializers(const std::vector<initializer>& list,
                                                           const std::vector<std::int64_t>& sizes);

}  // namespace vramledger
