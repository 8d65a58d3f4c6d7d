#pragma once

// Our own NVTX tables. Each shared object in the program has its own to patch; the state is shared.

namespace vramledger {

using nvtx_export_table = const void* (*)(unsigned id);

// False if this NVTX has no table of callbacks.
bool patch_nvtx_ranges(nvtx_export_table export_table);

}  // namespace vramledger
