#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "watch/sources/cuda/handle_table.hpp"
#include "watch/sources/cuda/kernel_names.hpp"
#include "watch/sources/cuda/placement.hpp"

namespace vramledger {

struct memory_node {
  std::uint64_t address = 0;
  std::int64_t bytes = 0;  // 0 for a free
  placement where;
};

// What a graph does when it is launched: a kernel's launch, a framework's step, one of several
// other graphs, or else an allocation or a free.
struct graph_node {
  // Nodes run in this order. A free is always made after its allocation, in whichever graph.
  call_time made = 0;
  memory_node memory;
  std::shared_ptr<const named_kernel> kernel;
  bool is_framework_step = false;
  // The graphs that the node owns. They are kept by handle, since the program fills them later.
  std::vector<std::uint64_t> bodies;
  std::uint64_t handle = 0;  // of the node that it was added by; 0 if it was captured
  call_time added = 0;       // to the graph that it is in now
};

using graph_nodes = std::vector<graph_node>;

// Allocations and kernels inside CUDA graphs. Capturing one only makes a node, which takes effect
// at each launch. We follow captures ourselves, because a callback may not ask the driver.
class graph_contents {
 public:
  // `target` is the graph that it captures into, or 0 if the capture makes a new one.
  void begin_capture(std::uint64_t stream, std::uint64_t target, call_time now);
  [[nodiscard]] bool is_capturing(std::uint64_t stream) const {
    return !capturing_.empty() && capturing_.contains(stream);
  }
  // True if it fills a graph in the middle of another capture, as that of a conditional node's
  // body.
  [[nodiscard]] bool is_inner_capture(std::uint64_t stream) const {
    return is_capturing(stream) && capturing_.at(stream)->is_inner;
  }
  void capture(std::uint64_t stream, const graph_node& node);
  // False if nothing is being captured. The step names no stream, and goes to any one capture.
  bool capture_framework_step(call_time now);
  // `returned` is 0 if the caller asked for no graph. True if it is a new one.
  bool end_capture(std::uint64_t stream, std::uint64_t returned, call_time now);
  void abandon_capture(std::uint64_t stream);

  // A stream that waits for a captured event joins the capture. An external record is a node of the
  // graph instead, and joins nothing.
  void record_event(std::uint64_t event_handle, std::uint64_t stream, bool is_external);
  void wait_for_event(std::uint64_t stream, std::uint64_t event_handle);

  void create(std::uint64_t graph) { graphs_.erase(graph); }
  void destroy(std::uint64_t graph, call_time began);

  // `node` is the handle of the new node, or 0 if there is none.
  void add(std::uint64_t graph, std::uint64_t node, graph_nodes added, call_time now);
  void add_copy_of(std::uint64_t original, std::uint64_t graph, std::uint64_t node, call_time now);
  // A child node's copy of its graph has this handle, by which the program can add to it.
  void open_child(std::uint64_t node, std::uint64_t copy);
  void destroy_node(std::uint64_t node, call_time began);

  void instantiate(std::uint64_t executable, std::uint64_t graph, call_time now);
  void destroy_executable(std::uint64_t executable, call_time began) {
    executables_.erase(executable, began);
  }
  // In the order in which they run, and none with bodies. Null if it is unknown.
  const graph_nodes* nodes_of(std::uint64_t executable) { return executables_.find(executable); }

 private:
  struct capture_state {
    std::uint64_t target = 0;
    call_time began = 0;
    bool is_inner = false;
    graph_nodes nodes;
  };

  // The graph's nodes, with what each body holds in its node's place.
  graph_nodes flattened(std::uint64_t graph, int depth = 0);

  std::unordered_map<std::uint64_t, std::shared_ptr<capture_state>> capturing_;  // by stream
  std::unordered_map<std::uint64_t, std::shared_ptr<capture_state>> captured_events_;
  handle_table<graph_nodes> graphs_;
  handle_table<std::uint64_t> graphs_of_nodes_;
  handle_table<graph_nodes> executables_;
};

}  // namespace vramledger
