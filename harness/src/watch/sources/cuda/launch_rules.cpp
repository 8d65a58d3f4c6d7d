// Kernels: their launches, and their nodes in graphs. A run's steps are found from them.

#include "watch/sources/cuda/driver_call.hpp"
#include "watch/sources/cuda/driver_queries.hpp"

namespace vramledger {
namespace {

void launch_on_stream(const driver_call& call, CUfunction function, CUstream stream) {
  const auto& kernel = call.cuda.kernels.of(id_of(function), call.data.symbolName);
  const std::uint64_t id = call.stream_id(stream);
  if (call.cuda.graphs.is_capturing(id))
    return call.cuda.graphs.capture(id, {.made = call.in.now(), .kernel = kernel});
  call.in.emit(kernel->launch());
}

// A cooperative launch's parameters begin as a plain one's do.
[[gnu::flatten]] void launch_plainly(const driver_call& call) {
  const auto& params = call.params<cuLaunchCooperativeKernel_params>();
  launch_on_stream(call, params.f, params.hStream);
}

void launch_with_config(const driver_call& call) {
  const auto& params = call.params<cuLaunchKernelEx_params>();
  launch_on_stream(call, params.f, params.config->hStream);
}

// The later versions of a node's parameters can hold a library's kernel in place of a function.
template <class Node>
std::uint64_t kernel_of(const Node& node) {
  if constexpr (requires { node.kern; }) {
    if (node.func == nullptr) return id_of(node.kern);
  }
  return id_of(node.func);
}

template <class Params>
std::uint64_t kernel_in(const CUpti_CallbackData& data) {
  const auto& node = *static_cast<const Params*>(data.functionParams)->nodeParams;
  if constexpr (requires { node.type; }) {
    return node.type == CU_GRAPH_NODE_TYPE_KERNEL ? kernel_of(node.kernel) : 0;
  } else {
    return kernel_of(node);
  }
}

// CUPTI names the kernel of a launch, but not of a node.
template <class Params>
driver_answer ask_for_symbol(const CUpti_CallbackData& data) noexcept {
  const std::uint64_t kernel = kernel_in<Params>(data);
  return {.symbol = kernel != 0 ? symbol_of_kernel(kernel) : nullptr};
}

template <class Params>
void add_kernel_node(const driver_call& call) {
  const std::uint64_t handle = kernel_in<Params>(call.data);
  if (handle == 0) return;
  auto kernel = std::make_shared<named_kernel>(handle, call.answer.symbol);
  add_node(call, call.params<Params>().hGraph,
           {.made = call.in.now(), .kernel = std::move(kernel)});
}

template <class Params>
void add_node_of_any_kind(const driver_call& call) {
  add_node_unless_kernel(call, call.params<Params>().hGraph, *call.params<Params>().nodeParams);
  add_kernel_node<Params>(call);
}

}  // namespace

void add_launch_rules(call_rules& rules) {
  VRAMLEDGER_STREAM_RULE(cuLaunchKernel, none, launch_plainly);
  VRAMLEDGER_STREAM_RULE(cuLaunchCooperativeKernel, none, launch_plainly);
  VRAMLEDGER_STREAM_RULE(cuLaunchKernelEx, none, launch_with_config);
}

void add_kernel_node_rules(call_rules& rules) {
  VRAMLEDGER_RULE(cuGraphAddKernelNode, none, add_kernel_node<cuGraphAddKernelNode_params>,
                  .ask_driver = ask_for_symbol<cuGraphAddKernelNode_params>);
  VRAMLEDGER_RULE(cuGraphAddKernelNode_v2, none, add_kernel_node<cuGraphAddKernelNode_v2_params>,
                  .ask_driver = ask_for_symbol<cuGraphAddKernelNode_v2_params>);
  // These two replace the rules that know nothing of kernels.
  VRAMLEDGER_RULE(cuGraphAddNode, none, add_node_of_any_kind<cuGraphAddNode_params>,
                  .ask_driver = ask_for_symbol<cuGraphAddNode_params>);
  VRAMLEDGER_RULE(cuGraphAddNode_v2, none, add_node_of_any_kind<cuGraphAddNode_v2_params>,
                  .ask_driver = ask_for_symbol<cuGraphAddNode_v2_params>);
}

}  // namespace vramledger
