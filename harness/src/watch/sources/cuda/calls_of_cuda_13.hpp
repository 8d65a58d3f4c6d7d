#pragma once

#include <cupti.h>

#include <cstddef>
#include <cstring>

// Calls that came after CUDA 12.4, whose headers lack them. One build watches programs of every
// version, so their numbers and parameters stand here. CUPTI never renumbers a call.

namespace vramledger::later_call {

inline constexpr CUpti_CallbackId create_context_v4 = 757;
inline constexpr CUpti_CallbackId create_green_stream = 758;
inline constexpr CUpti_CallbackId get_default_pool_of_location = 801;
inline constexpr CUpti_CallbackId get_pool_of_location = 802;

struct green_stream_params {
  CUstream* stream;
  CUgreenCtx context;
};

// Of the last two.
struct pool_of_location_params {
  CUmemoryPool* pool;
  CUmemLocation* location;
  CUmemAllocationType type;
};

// A child node's ownership follows its graph. Older programs leave those bytes zero.
inline constexpr std::size_t ownership_offset = sizeof(CUgraph);
inline constexpr int ownership_move = 1;

inline bool moves_child_graph(const CUgraphNodeParams& node) {
  int ownership = 0;
  std::memcpy(&ownership, reinterpret_cast<const char*>(node.reserved1) + ownership_offset,
              sizeof ownership);
  return ownership == ownership_move;
}

#if CUDA_VERSION >= 13000
static_assert(ownership_offset == offsetof(CUDA_CHILD_GRAPH_NODE_PARAMS, ownership));
static_assert(ownership_move == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE);
static_assert(create_context_v4 == CUPTI_DRIVER_TRACE_CBID_cuCtxCreate_v4);
static_assert(create_green_stream == CUPTI_DRIVER_TRACE_CBID_cuGreenCtxStreamCreate);
static_assert(get_default_pool_of_location == CUPTI_DRIVER_TRACE_CBID_cuMemGetDefaultMemPool);
static_assert(get_pool_of_location == CUPTI_DRIVER_TRACE_CBID_cuMemGetMemPool);
static_assert(offsetof(green_stream_params, context) ==
              offsetof(cuGreenCtxStreamCreate_params, greenCtx));
static_assert(offsetof(pool_of_location_params, location) ==
                  offsetof(cuMemGetMemPool_params, location) &&
              offsetof(pool_of_location_params, type) == offsetof(cuMemGetMemPool_params, type));
#endif

}  // namespace vramledger::later_call
