#pragma once

#include "watch/sources/nvtx/nvtx_extension.hpp"

namespace vramledger {

// Patches NVTX's memory extension, if that is the one offered. A sub-allocator's heaps become a
// pool, and their regions its blocks.
void patch_nvtx_memory(const nvtx_extension& offered);

}  // namespace vramledger
