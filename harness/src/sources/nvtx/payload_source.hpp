#pragma once

#include "sources/nvtx/nvtx_extension.hpp"

namespace vramledger {

// Patches the range calls of NVTX's payload extension, if that is the one offered. A
// program may begin a range through one kind of call and end it through the other, as NCCL does.
void patch_nvtx_payloads(const nvtx_extension& offered);

}  // namespace vramledger
