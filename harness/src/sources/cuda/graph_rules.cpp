// Graphs: their capture, their memory nodes and their launches.

#include "sources/cuda/calls_of_cuda_13.hpp"
#include "sources/cuda/driver_call.hpp"

namespace vramledger {
namespace {

void count_plain_graph(const driver_call& call, std::uint64_t graph) {
  call.acquire_object({graph, id_space::plain_graph}, gauge::plain_graphs);
}

void begin_capture(const driver_call& call) {
  const auto& params = call.params<cuStreamBeginCapture_v2_params>();
  call.in.listen_for_launches();
  call.in.note_capture(true);
  call.cuda.graphs.begin_capture(call.stream_id(params.hStream), 0);
}

void begin_capture_to_graph(const driver_call& call) {
  const auto& params = call.params<cuStreamBeginCaptureToGraph_params>();
  call.in.listen_for_launches();
  call.in.note_capture(true);
  call.cuda.graphs.begin_capture(call.stream_id(params.hStream), id_of(params.hGraph));
}

void end_capture(const driver_call& call) {
  const auto& params = call.params<cuStreamEndCapture_params>();
  call.in.note_capture(false);
  const std::uint64_t returned = params.phGraph != nullptr ? id_of(*params.phGraph) : 0;
  if (call.cuda.graphs.end_capture(call.stream_id(params.hStream), returned, call.in.now()))
    count_plain_graph(call, returned);
}

void fail_to_end_capture(const driver_call& call) {
  const bool goes_on = call.result == CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD ||
                       call.result == CUDA_ERROR_STREAM_CAPTURE_UNMATCHED;
  if (goes_on) return;
  call.in.note_capture(false);
  call.cuda.graphs.abandon_capture(
      call.stream_id(call.params<cuStreamEndCapture_params>().hStream));
}

void record_event(const driver_call& call) {
  const auto& params = call.params<cuEventRecord_params>();
  call.cuda.graphs.record_event(id_of(params.hEvent), call.stream_id(params.hStream), false);
}

void record_event_with_flags(const driver_call& call) {
  const auto& params = call.params<cuEventRecordWithFlags_params>();
  call.cuda.graphs.record_event(id_of(params.hEvent), call.stream_id(params.hStream),
                                (params.flags & CU_EVENT_RECORD_EXTERNAL) != 0);
}

void wait_for_event(const driver_call& call) {
  const auto& params = call.params<cuStreamWaitEvent_params>();
  if ((params.Flags & CU_EVENT_WAIT_EXTERNAL) == 0)
    call.cuda.graphs.wait_for_event(call.stream_id(params.hStream), id_of(params.hEvent));
}

void create_graph(const driver_call& call) {
  call.cuda.graphs.create(call.made());
  count_plain_graph(call, call.made());
}

void clone_graph(const driver_call& call) {
  create_graph(call);
  const auto& params = call.params<cuGraphClone_params>();
  call.cuda.graphs.add_child(call.made(), id_of(params.originalGraph), call.in.now());
}

void destroy_graph(const driver_call& call) {
  call.cuda.graphs.destroy(call.handle(), call.began());
  destroy<id_space::plain_graph>(call);
}

// Both versions of an allocation node's parameters have these members.
void add_allocation(const driver_call& call, CUgraph graph, const auto& node) {
  const memory_node added{node.dptr, static_cast<std::int64_t>(node.bytesize),
                          placement_of(node.poolProps.allocType, node.poolProps.location),
                          call.in.now()};
  call.cuda.graphs.add(id_of(graph), {graph_node{added}}, call.in.now());
}

void add_free(const driver_call& call, CUgraph graph, CUdeviceptr address) {
  call.cuda.graphs.add(id_of(graph), {graph_node{{.address = address, .made = call.in.now()}}},
                       call.in.now());
}

void add_allocation_node(const driver_call& call) {
  const auto& params = call.params<cuGraphAddMemAllocNode_params>();
  add_allocation(call, params.hGraph, *params.nodeParams);
}

void add_free_node(const driver_call& call) {
  const auto& params = call.params<cuGraphAddMemFreeNode_params>();
  add_free(call, params.hGraph, params.dptr);
}

void add_child_node(const driver_call& call) {
  const auto& params = call.params<cuGraphAddChildGraphNode_params>();
  call.cuda.graphs.add_child(id_of(params.hGraph), id_of(params.childGraph), call.in.now());
}

// A child is copied into its parent, or else moved, and then nobody has to destroy it.
void add_child(const driver_call& call, CUgraph graph, const CUgraphNodeParams& node) {
  const std::uint64_t child = id_of(node.graph.graph);
  call.cuda.graphs.add_child(id_of(graph), child, call.in.now());
  if (!later_call::moves_child_graph(node)) return;
  call.cuda.graphs.destroy(child, call.began());
  call.release({child, id_space::plain_graph});
}

template <class Params>
void add_any_node(const driver_call& call) {
  add_memory_node(call, call.params<Params>().hGraph, *call.params<Params>().nodeParams);
}

void instantiate(const driver_call& call) {
  const auto& params = call.params<cuGraphInstantiateWithFlags_params>();
  call.cuda.graphs.instantiate(call.made(), id_of(params.hGraph), call.in.now());
  create_in_context<gauge::graphs, id_space::graph>(call);
}

void update_executable(const driver_call& call) {
  const auto& params = call.params<cuGraphExecUpdate_v2_params>();
  call.cuda.graphs.instantiate(id_of(params.hGraphExec), id_of(params.hGraph), call.in.now());
}

void destroy_executable(const driver_call& call) {
  call.cuda.graphs.destroy_executable(call.handle(), call.began());
  destroy<id_space::graph>(call);
}

// A node's address is the same at each launch, so a block that is freed on relaunch is replaced.
void launch_graph(const driver_call& call) {
  const graph_nodes* nodes = call.cuda.graphs.nodes_of(call.handle());
  if (nodes == nullptr) return;
  for (const auto& [memory, kernel, is_frameworks_step] : *nodes) {
    if (kernel) {
      call.in.emit(kernel->launch());
    } else if (is_frameworks_step) {
      call.in.emit(events::launch{.is_frameworks_step = true, .is_replayed = true});
    } else if (memory.bytes > 0) {
      acquire_ordered(call, memory);
    } else {
      call.in.emit(events::release{{memory.address}});
    }
  }
}

}  // namespace

void add_memory_node(const driver_call& call, CUgraph graph, const CUgraphNodeParams& node) {
  if (node.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) add_allocation(call, graph, node.alloc);
  if (node.type == CU_GRAPH_NODE_TYPE_MEM_FREE) add_free(call, graph, node.free.dptr);
  if (node.type == CU_GRAPH_NODE_TYPE_GRAPH) add_child(call, graph, node);
}

void add_graph_rules(call_rules& rules) {
  VRAMLEDGER_STREAM_RULE(cuStreamBeginCapture, none, begin_capture);
  VRAMLEDGER_STREAM_RULE(cuStreamBeginCapture_v2, none, begin_capture);
  VRAMLEDGER_STREAM_RULE(cuStreamBeginCaptureToGraph, none, begin_capture_to_graph);
  VRAMLEDGER_STREAM_RULE(cuStreamEndCapture, none, end_capture, fail_to_end_capture);
  VRAMLEDGER_STREAM_RULE(cuEventRecord, none, record_event);
  VRAMLEDGER_STREAM_RULE(cuEventRecordWithFlags, none, record_event_with_flags);
  VRAMLEDGER_STREAM_RULE(cuStreamWaitEvent, none, wait_for_event);

  VRAMLEDGER_RULE(cuGraphCreate, none, create_graph);
  VRAMLEDGER_RULE(cuGraphClone, none, clone_graph);
  VRAMLEDGER_RULE(cuGraphDestroy, none, destroy_graph);
  VRAMLEDGER_RULE(cuGraphAddMemAllocNode, none, add_allocation_node);
  VRAMLEDGER_RULE(cuGraphAddMemFreeNode, none, add_free_node);
  VRAMLEDGER_RULE(cuGraphAddChildGraphNode, none, add_child_node);
  VRAMLEDGER_RULE(cuGraphAddNode, none, add_any_node<cuGraphAddNode_params>);
  VRAMLEDGER_RULE(cuGraphAddNode_v2, none, add_any_node<cuGraphAddNode_v2_params>);

  VRAMLEDGER_RULE(cuGraphInstantiate, takes, instantiate);
  VRAMLEDGER_RULE(cuGraphInstantiate_v2, takes, instantiate);
  VRAMLEDGER_RULE(cuGraphInstantiateWithFlags, takes, instantiate);
  VRAMLEDGER_STREAM_RULE(cuGraphInstantiateWithParams, takes, instantiate);
  VRAMLEDGER_RULE(cuGraphExecUpdate, none, update_executable);
  VRAMLEDGER_RULE(cuGraphExecUpdate_v2, none, update_executable);
  VRAMLEDGER_RULE(cuGraphExecDestroy, none, destroy_executable);
  VRAMLEDGER_STREAM_RULE(cuGraphLaunch, takes, launch_graph);
  VRAMLEDGER_RULE(cuDeviceGraphMemTrim, gives_back, nullptr);
}

}  // namespace vramledger
