#pragma once

#include <cuda.h>

#include <optional>

#include "common/data/gauge.hpp"

namespace vramledger {

// Where memory lives, as far as gauges care. It counts where its stream-ordered pool, stream or
// graph node puts it, and on the host it counts as pinned.
struct placement {
  gauge measure = gauge::allocated;
  std::optional<int> ordinal;  // the calling thread's card if not given
};

inline placement placement_of(CUmemAllocationType type, const CUmemLocation& location) {
  const bool is_on_a_card = location.type == CU_MEM_LOCATION_TYPE_DEVICE;
  const std::optional<int> ordinal = is_on_a_card ? std::optional(location.id) : std::nullopt;
  if (type != CU_MEM_ALLOCATION_TYPE_PINNED) return {gauge::managed, ordinal};
  return {is_on_a_card ? gauge::allocated : gauge::pinned, ordinal};
}

}  // namespace vramledger
