#pragma once

namespace vramledger {

// Patches the range calls of NVTX's payload extension, and leaves other extensions silent. A
// program may begin a range through one kind of call and end it through the other, as NCCL does.
void patch_nvtx_extension(const void* module_info);

}  // namespace vramledger
