#pragma once

#include <cstdint>

// Passes ranges on to a profiler. NVTX3 comes with the toolkit, and without one these do nothing.
#ifdef VRAMLEDGER_HAS_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace vramledger {

// A colour of 0 leaves the choice to the profiler.
inline void nvtx_push([[maybe_unused]] const char* name, [[maybe_unused]] std::uint32_t color) {
#ifdef VRAMLEDGER_HAS_CUDA
  if (color == 0) {
    nvtxRangePushA(name);
    return;
  }
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = sizeof attributes;
  attributes.colorType = NVTX_COLOR_ARGB;
  attributes.color = color;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name;
  nvtxRangePushEx(&attributes);
#endif
}

// With no tool attached, NVTX clears its function pointers at its first call.
inline bool nvtx_may_have_tool() {
#ifdef VRAMLEDGER_HAS_CUDA
  const auto& state = NVTX_VERSIONED_IDENTIFIER(nvtxGlobals);
  return state.nvtxRangePop_impl_fnptr != nullptr;
#else
  return false;
#endif
}

inline void nvtx_pop() {
#ifdef VRAMLEDGER_HAS_CUDA
  nvtxRangePop();
#endif
}

}  // namespace vramledger
