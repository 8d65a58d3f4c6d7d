#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

// nvcc gives all of a constructor's member initializers the line of the constructor's head, and
// many codes allocate their arrays there. Initializers run in order, so the source text can show
// which one made which allocation.

namespace vramledger {

struct initializer {
  int line = 0;
  std::string text;       // "density(ctx, nx, ny)"
  std::string arguments;  // without spaces
};

// The initializers of the constructor whose head is the first of `lines`, at line `first_line`.
// Empty if that is no constructor. Initializers that only store a parameter or a zero are left out.
std::vector<initializer> initializers_at(std::span<const std::string> lines, int first_line);

// For each allocation, in order, the index of the initializer that must have made it, or none if
// that is ambiguous. Initializers with equal arguments are assumed to allocate equal blocks, or all
// to allocate nothing.
std::vector<std::optional<std::size_t>> match_initializers(const std::vector<initializer>& list,
                                                           const std::vector<std::int64_t>& sizes);

}  // namespace vramledger
