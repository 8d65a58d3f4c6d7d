#pragma once

#include <cstdint>

#include "common/base/names.hpp"

namespace vramledger {

// In the order of `gauge_table`.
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
  textures,
  surfaces,
  ipc_events,
  ipc_mappings,
  plain_graphs,
  mem_pools,
  green_contexts,
  multicast_objects,
  external_objects,
  measured
};

struct gauge_traits {
  enum class unit : std::uint8_t { bytes, objects };

  // Which runs have figures for a gauge.
  enum class presence : std::uint8_t {
    always,
    in_programs,    // no script makes these, and a baseline may be older than the gauge
    when_reported,  // by the program's own allocator
    when_read,      // from the driver, and so not exact
  };

  std::string_view name;
  unit counts;
  presence known;
};

inline constexpr auto gauge_table = [] {
  using enum gauge_traits::unit;
  using enum gauge_traits::presence;
  return std::to_array<gauge_traits>({
      {"allocated", bytes, always},
      {"managed", bytes, always},
      {"pinned", bytes, always},
      {"pooled", bytes, when_reported},
      {"streams", objects, always},
      {"events", objects, always},
      {"graphs", objects, always},
      {"modules", objects, always},
      {"contexts", objects, always},
      {"textures", objects, in_programs},
      {"surfaces", objects, in_programs},
      {"ipc_events", objects, in_programs},
      {"ipc_mappings", objects, in_programs},
      {"plain_graphs", objects, in_programs},
      {"mem_pools", objects, in_programs},
      {"green_contexts", objects, in_programs},
      {"multicast_objects", objects, in_programs},
      {"external_objects", objects, in_programs},
      {"measured", bytes, when_read},
  });
}();

inline constexpr std::size_t gauge_count = gauge_table.size();

constexpr std::size_t index_of(gauge kind) {
  return static_cast<std::size_t>(kind);
}

static_assert(index_of(gauge::measured) + 1 == gauge_count, "each gauge needs a row in the table");

inline constexpr auto all_gauges = [] {
  std::array<gauge, gauge_count> all{};
  for (std::size_t index = 0; index < gauge_count; ++index) all[index] = static_cast<gauge>(index);
  return all;
}();

constexpr auto names_of(gauge) {
  std::array<std::string_view, gauge_count> names;
  for (std::size_t index = 0; index < gauge_count; ++index) names[index] = gauge_table[index].name;
  return names;
}

constexpr gauge_traits::presence presence_of(gauge kind) {
  return gauge_table[index_of(kind)].known;
}
constexpr bool is_exact(gauge kind) {
  return kind != gauge::measured;
}
// Whether the blocks of one gauge are part of another's figures.
constexpr bool explains(gauge part, gauge whole) {
  return part == whole || (whole == gauge::measured && part == gauge::allocated);
}
constexpr bool counts_bytes(gauge kind) {
  return gauge_table[index_of(kind)].counts == gauge_traits::unit::bytes;
}

// What a group of blocks is.
enum class block_role : std::uint8_t {
  array,
  uncounted,
  pointer_table,
  // These two are set aside, and gated by themselves: they depend on history and timing.
  pool,   // memory that a pool which we see into has taken, to hand it out again
  cache,  // what a framework keeps for reuse out of our sight, or takes for its tuning
  // The overheads: the parts of `measured` that nobody asked for.
  rounding,
  idle_pool,
  driver,
  imported
};

constexpr auto names_of(block_role) {
  return spellings("array", "uncounted", "pointer_table", "pool", "cache", "rounding", "idle_pool",
                   "driver", "imported");
}

constexpr bool is_set_aside(block_role role) {
  return role == block_role::pool || role == block_role::cache;
}

constexpr bool is_overhead(block_role role) {
  return role >= block_role::rounding;
}

// For people to read. Nothing is matched by these, so they may be reworded.
constexpr std::string_view title_of(block_role overhead) {
  switch (overhead) {
    case block_role::rounding: return "rounding and fragmentation";
    case block_role::idle_pool: return "idle pool";
    case block_role::imported: return "memory that another process has freed, still mapped here";
    default: return "kernel stacks, modules, streams";
  }
}

}  // namespace vramledger
