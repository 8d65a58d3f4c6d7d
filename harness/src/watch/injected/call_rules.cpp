// What each driver call means for the ledger. Entry points whose parameters begin alike share a
// rule.

#include "watch/injected/cuda_call.hpp"

namespace vramledger {
namespace {

// Most calls that make something begin with where to put it, and those that destroy with the
// handle.
struct makes {
  const std::uint64_t* made;
  std::size_t bytes;
};

struct takes_handle {
  std::uint64_t handle;
};

template <gauge Measure>
void allocate(const cuda_call& call) {
  call.acquire(Measure, id_space::memory, *call.params<makes>().made, call.params<makes>().bytes);
}

template <gauge Measure, id_space Space>
void create(const cuda_call& call) {
  call.acquire(Measure, Space, *call.params<makes>().made);
}

template <id_space Space>
void destroy(const cuda_call& call) {
  call.release(Space, call.params<takes_handle>().handle);
}

void note_refusal(const cuda_call& call) {
  if (call.result != CUDA_ERROR_OUT_OF_MEMORY) return;
  call.state.record().refused_bytes =
      static_cast<std::int64_t>(std::min<std::size_t>(call.params<makes>().bytes, limits::bytes));
}

void allocate_pitched(const cuda_call& call) {
  const auto& params = call.params<cuMemAllocPitch_v2_params>();
  call.acquire(gauge::allocated, id_space::memory, *params.dptr, *params.pPitch * params.Height);
}

void register_host(const cuda_call& call) {
  const auto& params = call.params<cuMemHostRegister_v2_params>();
  call.acquire(gauge::pinned, id_space::registered, id_of(params.p), params.bytesize);
}

// An estimate: the driver does not tell an array's size. Formats that we don't list count 4 bytes.
void create_array(const cuda_call& call, const CUDA_ARRAY3D_DESCRIPTOR& shape, unsigned levels) {
  if ((shape.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) != 0)
    return;  // backed by cuMemCreate
  std::size_t element = 4;
  if (shape.Format == CU_AD_FORMAT_UNSIGNED_INT8 || shape.Format == CU_AD_FORMAT_SIGNED_INT8)
    element = 1;
  if (shape.Format == CU_AD_FORMAT_UNSIGNED_INT16 || shape.Format == CU_AD_FORMAT_SIGNED_INT16 ||
      shape.Format == CU_AD_FORMAT_HALF)
    element = 2;
  const bool is_layered = (shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) != 0;
  std::size_t elements = 0;
  for (unsigned level = 0; level < std::clamp(levels, 1U, 32U); ++level) {
    const auto at_level = [&](std::size_t extent) {
      return std::max<std::size_t>(1, extent >> level);
    };
    elements += at_level(shape.Width) * at_level(shape.Height) *
                (is_layered ? shape.Depth : at_level(shape.Depth));
  }
  call.acquire(gauge::allocated, id_space::array, *call.params<makes>().made,
               elements * element * shape.NumChannels);
}

void create_flat_array(const cuda_call& call) {
  const CUDA_ARRAY_DESCRIPTOR& shape = *call.params<cuArrayCreate_v2_params>().pAllocateArray;
  create_array(call, {shape.Width, shape.Height, 0, shape.Format, shape.NumChannels, 0}, 1);
}

void create_3d_array(const cuda_call& call) {
  create_array(call, *call.params<cuArray3DCreate_v2_params>().pAllocateArray, 1);
}

void create_mipmapped_array(const cuda_call& call) {
  const auto& params = call.params<cuMipmappedArrayCreate_params>();
  create_array(call, *params.pMipmappedArrayDesc, params.numMipmapLevels);
}

placement placement_of(CUmemAllocationType type, const CUmemLocation& location) {
  if (type != CU_MEM_ALLOCATION_TYPE_PINNED) return {gauge::managed};
  return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? placement{gauge::allocated, location.id}
                                                      : placement{gauge::pinned};
}

// Stream-ordered and VMM memory outlives its context.
void acquire_ordered(const cuda_call& call, placement where, graph_memory::node taken) {
  call.state.acquire(call.thread, where, id_space::memory,
                     {.address = taken.address, .bytes = taken.bytes, .backed = backing::pool});
}

void allocate_on_stream(const cuda_call& call, placement where, CUstream stream) {
  const graph_memory::node taken{*call.params<makes>().made,
                                 static_cast<std::int64_t>(call.params<makes>().bytes)};
  if (!call.state.graphs().capture(call.stream_id(stream), taken))
    acquire_ordered(call, where, taken);
}

// The stream-ordered calls take under a microsecond, so all that they need is inlined.
[[gnu::flatten]] void allocate_async(const cuda_call& call) {
  allocate_on_stream(call, {}, call.params<cuMemAllocAsync_params>().hStream);
}

void allocate_from_pool(const cuda_call& call) {
  const auto& params = call.params<cuMemAllocFromPoolAsync_params>();
  const auto pool = call.state.pools().find(id_of(params.pool));
  allocate_on_stream(call, pool == call.state.pools().end() ? placement{} : pool->second,
                     params.hStream);
}

[[gnu::flatten]] void free_async(const cuda_call& call) {
  const auto& params = call.params<cuMemFreeAsync_params>();
  if (!call.state.graphs().capture(call.stream_id(params.hStream), {params.dptr, 0}))
    call.release(id_space::memory, params.dptr);
}

void create_pool(const cuda_call& call) {
  const auto& params = call.params<cuMemPoolCreate_params>();
  call.state.pools()[id_of(*params.pool)] =
      placement_of(params.poolProps->allocType, params.poolProps->location);
}

void note_default_pool(const cuda_call& call) {
  const auto& params = call.params<cuDeviceGetDefaultMemPool_params>();
  call.state.pools()[id_of(*params.pool_out)] = {gauge::allocated, params.dev};
}

void destroy_pool(const cuda_call& call) {
  call.state.pools().erase(call.params<takes_handle>().handle);
}

void release_dead(const cuda_call& call, const std::vector<mapped_memory::id>& dead) {
  for (const mapped_memory::id memory : dead) call.state.release({id_space::handle, memory});
}

void create_physical(const cuda_call& call) {
  const auto& params = call.params<cuMemCreate_params>();
  call.state.acquire(call.thread, placement_of(params.prop->type, params.prop->location),
                     id_space::handle,
                     {.address = call.state.mappings().create(*params.handle),
                      .bytes = static_cast<std::int64_t>(params.size),
                      .backed = backing::granules});
}

void retain_physical(const cuda_call& call) {
  const auto& params = call.params<cuMemRetainAllocationHandle_params>();
  call.state.mappings().retain(*params.handle, id_of(params.addr));
}

void map_physical(const cuda_call& call) {
  const auto& params = call.params<cuMemMap_params>();
  release_dead(call, call.state.mappings().map(params.ptr, params.size, params.handle));
}

std::uint64_t note_newest_mapping(tracker& state, const void*) {
  return state.mappings().newest();
}

void unmap_physical(const cuda_call& call) {
  const auto& params = call.params<cuMemUnmap_params>();
  release_dead(call, call.state.mappings().unmap(params.ptr, params.size, call.noted()));
}

std::uint64_t note_physical(tracker& state, const void* params) {
  return state.mappings().of_handle(static_cast<const takes_handle*>(params)->handle);
}

void release_physical(const cuda_call& call) {
  release_dead(call, call.state.mappings().release(call.noted()));
}

void begin_capture(const cuda_call& call) {
  call.state.graphs().begin_capture(
      call.stream_id(call.params<cuStreamBeginCapture_v2_params>().hStream));
}

void end_capture(const cuda_call& call) {
  const auto& params = call.params<cuStreamEndCapture_params>();
  if (call.result == CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD ||
      call.result == CUDA_ERROR_STREAM_CAPTURE_UNMATCHED)
    return;
  const bool made_graph = call.result == CUDA_SUCCESS && params.phGraph != nullptr;
  call.state.graphs().end_capture(call.stream_id(params.hStream),
                                  made_graph ? id_of(*params.phGraph) : 0);
}

void record_event(const cuda_call& call) {
  const auto& params = call.params<cuEventRecord_params>();
  call.state.graphs().record_event(id_of(params.hEvent), call.stream_id(params.hStream));
}

void wait_for_event(const cuda_call& call) {
  const auto& params = call.params<cuStreamWaitEvent_params>();
  call.state.graphs().wait_for_event(call.stream_id(params.hStream), id_of(params.hEvent));
}

void add_alloc_node(const cuda_call& call) {
  const auto& params = call.params<cuGraphAddMemAllocNode_params>();
  call.state.graphs().add(
      id_of(params.hGraph),
      {params.nodeParams->dptr, static_cast<std::int64_t>(params.nodeParams->bytesize)});
}

void add_free_node(const cuda_call& call) {
  const auto& params = call.params<cuGraphAddMemFreeNode_params>();
  call.state.graphs().add(id_of(params.hGraph), {params.dptr, 0});
}

// CUDA 13's headers describe only the second version of cuGraphAddNode, which has one more word.
template <std::size_t WordsBetween>
void add_node(const cuda_call& call) {
  struct layout {
    CUgraphNode* node;
    CUgraph graph;
    std::array<std::uint64_t, WordsBetween> dependencies;
    const CUgraphNodeParams* contents;
  };
  const std::uint64_t graph = id_of(call.params<layout>().graph);
  const CUgraphNodeParams& node = *call.params<layout>().contents;
  if (node.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
    call.state.graphs().add(graph,
                            {node.alloc.dptr, static_cast<std::int64_t>(node.alloc.bytesize)});
  if (node.type == CU_GRAPH_NODE_TYPE_MEM_FREE) call.state.graphs().add(graph, {node.free.dptr, 0});
}

void destroy_graph(const cuda_call& call) {
  call.state.graphs().destroy(call.params<takes_handle>().handle);
}

void instantiate(const cuda_call& call) {
  const auto& params = call.params<cuGraphInstantiateWithFlags_params>();
  call.state.graphs().instantiate(id_of(*params.phGraphExec), id_of(params.hGraph));
  create<gauge::graphs, id_space::graph>(call);
}

void update_executable(const cuda_call& call) {
  const auto& params = call.params<cuGraphExecUpdate_v2_params>();
  call.state.graphs().instantiate(id_of(params.hGraphExec), id_of(params.hGraph));
}

void destroy_executable(const cuda_call& call) {
  const block_key key{id_space::graph, call.params<takes_handle>().handle};
  if (call.state.release(key, call.noted())) call.state.graphs().destroy_executable(key.address);
}

// A node's address is the same at each launch, so a block that is freed on relaunch is replaced.
void launch_graph(const cuda_call& call) {
  const graph_memory::nodes* nodes =
      call.state.graphs().nodes_of(call.params<takes_handle>().handle);
  if (nodes == nullptr) return;
  for (const graph_memory::node& node : *nodes) {
    if (node.bytes > 0) {
      acquire_ordered(call, {}, node);
    } else {
      call.state.release({id_space::memory, node.address});
    }
  }
}

void switch_context(const cuda_call& call) {
  const std::uint64_t context = call.params<takes_handle>().handle;
  if (call.state.gpus().knows(context)) call.thread.device = call.state.gpus().of_context(context);
}

}  // namespace

// Pasting keeps cuda.h from renaming a call by macro.
#define VRAMLEDGER_CALL(name, changes, ...) \
  { CUPTI_DRIVER_TRACE_CBID_##name, effect::changes, false, __VA_ARGS__ }
#define VRAMLEDGER_STREAM_CALL(name, changes, ...)                            \
  {CUPTI_DRIVER_TRACE_CBID_##name, effect::changes, false, __VA_ARGS__}, {    \
    CUPTI_DRIVER_TRACE_CBID_##name##_ptsz, effect::changes, true, __VA_ARGS__ \
  }

const std::vector<call_rule>& call_rules() {
  // Never destroyed: calls come during exit too.
  static const auto& rules = *new std::vector<call_rule> {
    VRAMLEDGER_CALL(cuMemAlloc_v2, takes, allocate<gauge::allocated>, note_refusal),
        VRAMLEDGER_CALL(cuMemAllocPitch_v2, takes, allocate_pitched),
        VRAMLEDGER_CALL(cuMemAllocManaged, takes, allocate<gauge::managed>),
        VRAMLEDGER_CALL(cuMemFree_v2, gives_back, destroy<id_space::memory>),
        VRAMLEDGER_CALL(cuMemAllocHost_v2, takes, allocate<gauge::pinned>),
        VRAMLEDGER_CALL(cuMemHostAlloc, takes, allocate<gauge::pinned>),
        VRAMLEDGER_CALL(cuMemHostAlloc_v2, takes, allocate<gauge::pinned>),
        VRAMLEDGER_CALL(cuMemFreeHost, none, destroy<id_space::memory>),
        VRAMLEDGER_CALL(cuMemHostRegister, takes, register_host),
        VRAMLEDGER_CALL(cuMemHostRegister_v2, takes, register_host),
        VRAMLEDGER_CALL(cuMemHostUnregister, none, destroy<id_space::registered>),

        VRAMLEDGER_CALL(cuArrayCreate_v2, takes, create_flat_array),
        VRAMLEDGER_CALL(cuArray3DCreate_v2, takes, create_3d_array),
        VRAMLEDGER_CALL(cuMipmappedArrayCreate, takes, create_mipmapped_array),
        VRAMLEDGER_CALL(cuArrayDestroy, gives_back, destroy<id_space::array>),
        VRAMLEDGER_CALL(cuMipmappedArrayDestroy, gives_back, destroy<id_space::array>),

        VRAMLEDGER_STREAM_CALL(cuMemAllocAsync, takes, allocate_async, note_refusal),
        VRAMLEDGER_STREAM_CALL(cuMemAllocFromPoolAsync, takes, allocate_from_pool, note_refusal),
        VRAMLEDGER_STREAM_CALL(cuMemFreeAsync, none, free_async),
        VRAMLEDGER_CALL(cuMemPoolCreate, none, create_pool),
        VRAMLEDGER_CALL(cuDeviceGetDefaultMemPool, none, note_default_pool),
        VRAMLEDGER_CALL(cuMemPoolTrimTo, gives_back, nullptr),
        VRAMLEDGER_CALL(cuMemPoolDestroy, gives_back, destroy_pool),

        VRAMLEDGER_CALL(cuMemCreate, takes, create_physical, note_refusal),
        VRAMLEDGER_CALL(cuMemRetainAllocationHandle, none, retain_physical),
        VRAMLEDGER_CALL(cuMemMap, none, map_physical),
        VRAMLEDGER_CALL(cuMemUnmap, gives_back, unmap_physical, nullptr, note_newest_mapping),
        VRAMLEDGER_CALL(cuMemRelease, gives_back, release_physical, nullptr, note_physical),

        VRAMLEDGER_STREAM_CALL(cuStreamBeginCapture, none, begin_capture),
        VRAMLEDGER_STREAM_CALL(cuStreamBeginCapture_v2, none, begin_capture),
        VRAMLEDGER_STREAM_CALL(cuStreamBeginCaptureToGraph, none, begin_capture),
        VRAMLEDGER_STREAM_CALL(cuStreamEndCapture, none, end_capture, end_capture),
        VRAMLEDGER_STREAM_CALL(cuEventRecord, none, record_event),
        VRAMLEDGER_STREAM_CALL(cuEventRecordWithFlags, none, record_event),
        VRAMLEDGER_STREAM_CALL(cuStreamWaitEvent, none, wait_for_event),
        VRAMLEDGER_CALL(cuGraphAddMemAllocNode, none, add_alloc_node),
        VRAMLEDGER_CALL(cuGraphAddMemFreeNode, none, add_free_node),
        VRAMLEDGER_CALL(cuGraphAddNode, none, add_node<2>),
        VRAMLEDGER_CALL(cuGraphAddNode_v2, none, add_node<3>),
        VRAMLEDGER_CALL(cuGraphDestroy, none, destroy_graph),
        VRAMLEDGER_CALL(cuGraphInstantiate, takes, instantiate),
        VRAMLEDGER_CALL(cuGraphInstantiate_v2, takes, instantiate),
        VRAMLEDGER_CALL(cuGraphInstantiateWithFlags, takes, instantiate),
        VRAMLEDGER_STREAM_CALL(cuGraphInstantiateWithParams, takes, instantiate),
        VRAMLEDGER_CALL(cuGraphExecUpdate, none, update_executable),
        VRAMLEDGER_CALL(cuGraphExecUpdate_v2, none, update_executable),
        VRAMLEDGER_CALL(cuGraphExecDestroy, none, destroy_executable),
        VRAMLEDGER_STREAM_CALL(cuGraphLaunch, takes, launch_graph),
        VRAMLEDGER_CALL(cuDeviceGraphMemTrim, gives_back, nullptr),

        VRAMLEDGER_CALL(cuStreamCreate, takes, create<gauge::streams, id_space::stream>),
        VRAMLEDGER_CALL(cuStreamCreateWithPriority, takes,
                        create<gauge::streams, id_space::stream>),
        VRAMLEDGER_CALL(cuStreamDestroy, none, destroy<id_space::stream>),
        VRAMLEDGER_CALL(cuStreamDestroy_v2, none, destroy<id_space::stream>),
        VRAMLEDGER_CALL(cuEventCreate, none, create<gauge::events, id_space::event>),
        VRAMLEDGER_CALL(cuEventDestroy, none, destroy<id_space::event>),
        VRAMLEDGER_CALL(cuEventDestroy_v2, none, destroy<id_space::event>),

        // Contexts are booked from resource callbacks; their calls mark when to read.
        VRAMLEDGER_CALL(cuDevicePrimaryCtxRetain, none, nullptr),
        VRAMLEDGER_CALL(cuCtxCreate_v2, none, nullptr),
        VRAMLEDGER_CALL(cuCtxCreate_v3, none, nullptr),
        VRAMLEDGER_CALL(cuCtxSetCurrent, none, switch_context),
        VRAMLEDGER_CALL(cuCtxDestroy, ends_context, nullptr),
        VRAMLEDGER_CALL(cuCtxDestroy_v2, ends_context, nullptr),
        VRAMLEDGER_CALL(cuDevicePrimaryCtxRelease, ends_context, nullptr),
        VRAMLEDGER_CALL(cuDevicePrimaryCtxRelease_v2, ends_context, nullptr),
        VRAMLEDGER_CALL(cuDevicePrimaryCtxReset, ends_context, nullptr),
        VRAMLEDGER_CALL(cuDevicePrimaryCtxReset_v2, ends_context, nullptr),

#if CUDA_VERSION >= 12050
        VRAMLEDGER_CALL(cuGreenCtxStreamCreate, takes, create<gauge::streams, id_space::stream>),
        VRAMLEDGER_CALL(cuCtxCreate_v4, none, nullptr),
#endif
  };
  return rules;
}

}  // namespace vramledger
