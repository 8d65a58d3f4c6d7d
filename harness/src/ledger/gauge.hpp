#pragma once

#include <cstdint>

#include "support/names.hpp"

namespace vramledger {

enum class gauge : std::uint8_t {
  allocated,
  managed,
  pinned,
  pooled,
  streams,
  events,
  graphs,
  modules,
  contexts,
  measured
};

constexpr auto names_of(gauge) {
  return spellings("allocated", "managed", "pinned", "pooled", "streams", "events", "graphs",
                   "modules", "contexts", "measured");
}

inline constexpr std::size_t gauge_count = names_of(gauge{}).size();

constexpr std::size_t index_of(gauge kind) {
  return static_cast<std::size_t>(kind);
}
constexpr bool is_exact(gauge kind) {
  return kind != gauge::measured;
}
constexpr bool counts_bytes(gauge kind) {
  return kind <= gauge::pooled || kind == gauge::measured;
}

// What a group of blocks is. The last three are the parts of `measured` that nobody asked for.
enum class block_role : std::uint8_t {
  array,
  uncounted,
  pointer_table,
  rounding,
  idle_pool,
  driver
};

constexpr auto names_of(block_role) {
  return spellings("array", "uncounted", "pointer_table", "rounding", "idle_pool", "driver");
}

constexpr std::string_view title_of(block_role overhead) {
  if (overhead == block_role::rounding) return "rounding and fragmentation";
  return overhead == block_role::idle_pool ? "idle pool" : "kernel stacks, modules, streams";
}

}  // namespace vramledger
