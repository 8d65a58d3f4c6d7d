#pragma once

#include <cstdint>
#include <string_view>

namespace vramledger {

// FNV-1a. Stored files hold these values, so unlike std::hash it must never change. To hash a text
// in pieces, pass the result so far as `hash`.
constexpr std::uint64_t stable_hash(std::string_view text,
                                    std::uint64_t hash = 0xcbf29ce484222325U) {
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3U;
  return hash;
}

// For the hasher of a map's key. Never use the result as the key: different parts can give the
// same hash.
template <class... Parts>
constexpr std::size_t hash_of_parts(Parts... parts) {
  constexpr std::uint64_t odd_multiplier = 0x9e3779b97f4a7c15U;
  std::uint64_t hash = 0;
  ((hash = (hash + static_cast<std::uint64_t>(parts)) * odd_multiplier), ...);
  return hash;
}

}  // namespace vramledger
