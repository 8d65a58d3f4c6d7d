#pragma once

#include "common/data/event.hpp"

namespace vramledger {

// How a script's array is allocated. A `pooled` array lies in a pool's chunk, so it needs no call
// to the device.
enum class memory_kind : std::uint8_t { device, async, vmm, pinned, managed, pooled };

constexpr auto names_of(memory_kind) {
  return spellings("device", "async", "vmm", "pinned", "managed", "pooled");
}

// The name that reports give to the chunks under a script's pooled arrays.
inline constexpr const char* script_pool_name = "(the pool)";

constexpr gauge gauge_of(memory_kind kind) {
  switch (kind) {
    case memory_kind::pinned: return gauge::pinned;
    case memory_kind::managed: return gauge::managed;
    case memory_kind::pooled: return gauge::pooled;
    default: return gauge::allocated;
  }
}

constexpr backing backing_of(memory_kind kind) {
  switch (kind) {
    case memory_kind::device: return backing::packed;
    case memory_kind::async: return backing::mem_pool;
    case memory_kind::vmm: return backing::granules;
    default: return backing::none;
  }
}

// The inverse of `gauge_of` and `backing_of`.
constexpr memory_kind kind_of(gauge measure, backing backed) {
  if (measure == gauge::pinned) return memory_kind::pinned;
  if (measure == gauge::managed) return memory_kind::managed;
  if (measure == gauge::pooled) return memory_kind::pooled;
  if (backed == backing::mem_pool) return memory_kind::async;
  return backed == backing::granules ? memory_kind::vmm : memory_kind::device;
}

}  // namespace vramledger
