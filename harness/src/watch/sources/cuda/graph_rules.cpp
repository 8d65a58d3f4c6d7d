// Graphs: their capture, their nodes other than kernels, and their launches.

#include <span>

#include "watch/sources/cuda/calls_of_cuda_13.hpp"
#include "watch/sources/cuda/driver_call.hpp"

namespace vramledger {
namespace {

void count_plain_graph(const driver_call& call, std::uint64_t graph) {
  call.acquire_object({graph, id_space::plain_graph}, gauge::plain_graphs);
}

// What a pool takes during an inner capture, and after it, still belongs to the outer one.
void note_capture(const driver_call& call, std::uint64_t stream, bool begins) {
  if (!call.cuda.graphs.is_inner_capture(stream)) call.in.note_capture(begins);
}

void begin_capture_on(const driver_call& call, CUstream stream, std::uint64_t target) {
  call.in.turn_on_launches();
  call.cuda.graphs.begin_capture(call.stream_id(stream), target, call.in.now());
  note_capture(call, call.stream_id(stream), /*begins=*/true);
}

void begin_capture(const driver_call& call) {
  begin_capture_on(call, call.params<cuStreamBeginCapture_v2_params>().hStream, 0);
}

void begin_capture_to_graph(const driver_call& call) {
  const auto& params = call.params<cuStreamBeginCaptureToGraph_params>();
  begin_capture_on(call, params.hStream, id_of(params.hGraph));
}

void end_capture(const driver_call& call) {
  const auto& params = call.params<cuStreamEndCapture_params>();
  const std::uint64_t stream = call.stream_id(params.hStream);
  note_capture(call, stream, /*begins=*/false);
  const std::uint64_t returned = params.phGraph != nullptr ? id_of(*params.phGraph) : 0;
  if (call.cuda.graphs.end_capture(stream, returned, call.in.now()))
    count_plain_graph(call, returned);
}

void fail_to_end_capture(const driver_call& call) {
  const bool goes_on = call.result == CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD ||
                       call.result == CUDA_ERROR_STREAM_CAPTURE_UNMATCHED;
  if (goes_on) return;
  const std::uint64_t stream = call.stream_id(call.params<cuStreamEndCapture_params>().hStream);
  note_capture(call, stream, /*begins=*/false);
  call.cuda.graphs.abandon_capture(stream);
}

void record_event(const driver_call& call) {
  const auto& params = call.params<cuEventRecord_params>();
  call.cuda.graphs.record_event(id_of(params.hEvent), call.stream_id(params.hStream),
                                /*is_external=*/false);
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
  call.cuda.graphs.add_copy_of(id_of(params.originalGraph), call.made(), 0, call.in.now());
}

void destroy_graph(const driver_call& call) {
  call.cuda.graphs.destroy(call.handle(), call.began());
  destroy<id_space::plain_graph>(call);
}

// Both versions of an allocation node's parameters have these members.
void add_allocation(const driver_call& call, CUgraph graph, const auto& node) {
  const memory_node added{.address = node.dptr,
                          .bytes = static_cast<std::int64_t>(node.bytesize),
                          .where = placement_of(node.poolProps.allocType, node.poolProps.location)};
  add_node(call, graph, {.made = call.in.now(), .memory = added});
}

void add_free(const driver_call& call, CUgraph graph, CUdeviceptr address) {
  add_node(call, graph, {.made = call.in.now(), .memory = {.address = address}});
}

void add_allocation_node(const driver_call& call) {
  const auto& params = call.params<cuGraphAddMemAllocNode_params>();
  add_allocation(call, params.hGraph, *params.nodeParams);
}

void add_free_node(const driver_call& call) {
  const auto& params = call.params<cuGraphAddMemFreeNode_params>();
  add_free(call, params.hGraph, params.dptr);
}

void add_copied_child(const driver_call& call, CUgraph graph, CUgraph child) {
  call.cuda.graphs.add_copy_of(id_of(child), id_of(graph), new_node(call), call.in.now());
}

void add_child_node(const driver_call& call) {
  const auto& params = call.params<cuGraphAddChildGraphNode_params>();
  add_copied_child(call, params.hGraph, params.childGraph);
}

// A child is copied into its parent, or else moved, and then nobody has to destroy it.
void add_child(const driver_call& call, CUgraph graph, const CUgraphNodeParams& node) {
  if (!later_call::moves_child_graph(node)) return add_copied_child(call, graph, node.graph.graph);
  const std::uint64_t child = id_of(node.graph.graph);
  add_node(call, graph, {.bodies = {child}});
  call.release({child, id_space::plain_graph});
}

void open_child(const driver_call& call) {
  const auto& params = call.params<cuGraphChildGraphNodeGetGraph_params>();
  call.cuda.graphs.open_child(id_of(params.hNode), id_of(*params.phGraph));
}

// The driver makes the bodies, empty, and destroys them with the node.
void add_conditional(const driver_call& call, CUgraph graph,
                     const CUDA_CONDITIONAL_NODE_PARAMS& node) {
  if (node.phGraph_out == nullptr || node.size == 0) return;
  graph_node added;
  for (CUgraph body : std::span(node.phGraph_out, node.size)) {
    call.cuda.graphs.create(id_of(body));
    added.bodies.push_back(id_of(body));
  }
  add_node(call, graph, std::move(added));
}

void destroy_node(const driver_call& call) {
  call.cuda.graphs.destroy_node(call.handle(), call.began());
}

template <class Params>
void add_any_node(const driver_call& call) {
  add_node_unless_kernel(call, call.params<Params>().hGraph, *call.params<Params>().nodeParams);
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

// A graph's allocation belongs to the range that launches the graph.
// A node's address is the same at each launch, so a block that is freed on relaunch is replaced.
void launch_graph(const driver_call& call) {
  const graph_nodes* nodes = call.cuda.graphs.nodes_of(call.handle());
  if (nodes == nullptr) return;
  for (const graph_node& node : *nodes) {
    const memory_node& memory = node.memory;
    if (node.kernel) {
      call.in.emit(node.kernel->launch());
    } else if (node.is_framework_step) {
      call.in.emit(events::launch{.is_framework_step = true, .is_replayed = true});
    } else if (memory.bytes > 0) {
      acquire_ordered(call, memory);
    } else {
      call.in.emit(events::release{{memory.address}});
    }
  }
}

}  // namespace

void add_node_unless_kernel(const driver_call& call, CUgraph graph, const CUgraphNodeParams& node) {
  if (node.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) add_allocation(call, graph, node.alloc);
  if (node.type == CU_GRAPH_NODE_TYPE_MEM_FREE) add_free(call, graph, node.free.dptr);
  if (node.type == CU_GRAPH_NODE_TYPE_GRAPH) add_child(call, graph, node);
  if (node.type == CU_GRAPH_NODE_TYPE_CONDITIONAL) add_conditional(call, graph, node.conditional);
}

void add_graph_rules(call_rules& rules) {
  VRAMLEDGER_STREAM_RULE(cuStreamBeginCapture, none, begin_capture);
  VRAMLEDGER_STREAM_RULE(cuStreamBeginCapture_v2, none, begin_capture);
  VRAMLEDGER_STREAM_RULE(cuStreamBeginCaptureToGraph, none, begin_capture_to_graph);
  VRAMLEDGER_STREAM_RULE(cuStreamEndCapture, none, end_capture, .on_failure = fail_to_end_capture);
  VRAMLEDGER_STREAM_RULE(cuEventRecord, none, record_event);
  VRAMLEDGER_STREAM_RULE(cuEventRecordWithFlags, none, record_event_with_flags);
  VRAMLEDGER_STREAM_RULE(cuStreamWaitEvent, none, wait_for_event);

  VRAMLEDGER_RULE(cuGraphCreate, none, create_graph);
  VRAMLEDGER_RULE(cuGraphClone, none, clone_graph);
  VRAMLEDGER_RULE(cuGraphDestroy, none, destroy_graph);
  VRAMLEDGER_RULE(cuGraphAddMemAllocNode, none, add_allocation_node);
  VRAMLEDGER_RULE(cuGraphAddMemFreeNode, none, add_free_node);
  VRAMLEDGER_RULE(cuGraphAddChildGraphNode, none, add_child_node);
  VRAMLEDGER_RULE(cuGraphChildGraphNodeGetGraph, none, open_child);
  VRAMLEDGER_RULE(cuGraphDestroyNode, none, destroy_node);
  VRAMLEDGER_RULE(cuGraphAddNode, none, add_any_node<cuGraphAddNode_params>);
  VRAMLEDGER_RULE(cuGraphAddNode_v2, none, add_any_node<cuGraphAddNode_v2_params>);

  VRAMLEDGER_RULE(cuGraphInstantiate, allocates, instantiate);
  VRAMLEDGER_RULE(cuGraphInstantiate_v2, allocates, instantiate);
  VRAMLEDGER_RULE(cuGraphInstantiateWithFlags, allocates, instantiate);
  VRAMLEDGER_STREAM_RULE(cuGraphInstantiateWithParams, allocates, instantiate);
  VRAMLEDGER_RULE(cuGraphExecUpdate, none, update_executable);
  VRAMLEDGER_RULE(cuGraphExecUpdate_v2, none, update_executable);
  VRAMLEDGER_RULE(cuGraphExecDestroy, none, destroy_executable);
  VRAMLEDGER_STREAM_RULE(cuGraphLaunch, allocates, launch_graph);
  VRAMLEDGER_RULE(cuDeviceGraphMemTrim, frees, nullptr);
}

}  // namespace vramledger
