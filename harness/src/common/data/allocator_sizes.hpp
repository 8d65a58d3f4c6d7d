#pragma once

#include <cstdint>

namespace vramledger {

// The units in which a card's driver hands out memory, as `calibrate` measures them. They only
// split `measured` into parts: if they are wrong, the difference shows as the driver's part.
struct allocator_sizes {
  std::int64_t granule = 1;    // cudaMalloc takes whole granules
  std::int64_t pool_page = 1;  // the stream-ordered pool grows by whole pages
};

}  // namespace vramledger
