#pragma once

#include <string>

#include "watch/sources/nvtx/nvtx_extension.hpp"

struct nvtxEventAttributes_v2;

namespace vramledger {

// Patches the range calls of NVTX's payload extension, if that is the one offered. A
// program may begin a range through one kind of call and end it through the other, as NCCL does.
void patch_nvtx_payloads(const nvtx_extension& offered);

// The name that the payloads of a plain call's attributes give. Call it inside the watcher.
std::string_view name_in_payloads_of(const void* domain, const nvtxEventAttributes_v2& given,
                                     std::string& storage);

}  // namespace vramledger
