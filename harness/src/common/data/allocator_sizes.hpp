#pragma once

#include <cstdint>

namespace vramledger {

// The units in which a card's driver hands out memory, as `calibrate` measures them. They serve to
// explain `measured`. Where they are wrong, readings move the difference into the driver's part.
struct allocator_sizes {
  std::int64_t granule = 1;
  std::int64_t pool_page = 1;
};

}  // namespace vramledger
