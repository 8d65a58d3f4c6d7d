#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "sources/cuda/handle_table.hpp"
#include "sources/cuda/kernel_names.hpp"
#include "sources/cuda/placement.hpp"

namespace vramledger {

struct memory_node {
  std::uint64_t address = 0;
  std::int64_t bytes = 0;  // 0 for a free
  placement where;
  call_time made = 0;  // a free is always made after its allocation, in whichever graph
};

// What a graph does when it is launched: a kernel's launch, a framework's step, or else an
// allocation or a free.
struct graph_node {
  memory_node memory;
  std::shared_ptr<const named_kernel> kernel;
  bool is_frameworks_step = false;
};

using graph_nodes = std::vector<graph_node>;

// Allocations and kernels inside CUDA graphs. Capturing one only makes a node, which takes effect
// at each launch. We follow captures ourselves, because a callback may not ask the driver.
class graph_contents {
 public:
  // `target` is the graph that it captures into, or 0 if the capture makes a new one.
  void begin_capture(std::uint64_t stream, std::uint64_t target);
  [[nodiscard]] bool is_capturing(std::uint64_t stream) const {
    return !capturing_.empty() && capturing_.contains(stream);
  }
  void capture(std::uint64_t stream, const graph_node& node);
  // False if nothing is being captured. The step names no stream, and goes to any one capture.
  bool capture_frameworks_step(call_time now);
  // `returned` is 0 if the caller asked for no graph. True if it is a new one.
  bool end_capture(std::uint64_t stream, std::uint64_t returned, call_time now);
  void abandon_capture(std::uint64_t stream);

  // A stream that waits for a captured event joins the capture. An external record is a node of the
  // graph instead, and joins nothing.
  void record_event(std::uint64_t event_handle, std::uint64_t stream, bool is_external);
  void wait_for_event(std::uint64_t stream, std::uint64_t event_handle);

  void create(std::uint64_t graph) { graphs_.erase(graph); }
  void add(std::uint64_t graph, const graph_nodes& added, call_time now);
  void add_child(std::uint64_t graph, std::uint64_t child, call_time now);
  void destroy(std::uint64_t graph, call_time began) { graphs_.erase(graph, began); }

  void instantiate(std::uint64_t executable, std::uint64_t graph, call_time now);
  void destroy_executable(std::uint64_t executable, call_time began) {
    executables_.erase(executable, began);
  }
  // In the order in which they run. Null if there are none.
  const graph_nodes* nodes_of(std::uint64_t executable) { return executables_.find(executable); }

 private:
  struct capture_state {
    std::uint64_t target = 0;
    graph_nodes nodes;
  };

  std::unordered_map<std::uint64_t, std::shared_ptr<capture_state>> capturing_;  // by stream
  std::unordered_map<std::uint64_t, std::shared_ptr<capture_state>> captured_events_;
  handle_table<graph_nodes> graphs_;
  handle_table<graph_nodes> executables_;
};

}  // namespace vramledger
