#pragma once

#include <cstdint>

#include "base/names.hpp"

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
  measured
};

struct gauge_traits {
  enum class unit : std::uint8_t { bytes, objects };

  // Which runs have figures for a gauge.
  enum class presence : std::uint8_t {
    always,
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
constexpr bool counts_bytes(gauge kind) {
  return gauge_table[index_of(kind)].counts == gauge_traits::unit::bytes;
}

// What a group of blocks is.
enum class block_role : std::uint8_t {
  array,
  uncounted,
  pointer_table,
  // The overheads: the parts of `measured` that nobody asked for.
  rounding,
  idle_pool,
  driver
};

constexpr auto names_of(block_role) {
  return spellings("array", "uncounted", "pointer_table", "rounding", "idle_pool", "driver");
}

constexpr bool is_overhead(block_role role) {
  return role >= block_role::rounding;
}

// For people to read. Nothing is matched by these, so they may be reworded.
constexpr std::string_view title_of(block_role overhead) {
  switch (overhead) {
    case block_role::rounding: return "rounding and fragmentation";
    case block_role::idle_pool: return "idle pool";
    default: return "kernel stacks, modules, streams";
  }
}

}  // namespace vramledger
