#include "watch/sources/cuda/graph_contents.hpp"

#include <algorithm>

#include "common/base/limits.hpp"

namespace vramledger {

void graph_contents::begin_capture(std::uint64_t stream, std::uint64_t target, call_time now) {
  const bool is_inner = target != 0 && !capturing_.empty();
  capturing_[stream] = std::make_shared<capture_state>(
      capture_state{.target = target, .began = now, .is_inner = is_inner});
}

[[gnu::cold, gnu::noinline]] void graph_contents::capture(std::uint64_t stream,
                                                          const graph_node& node) {
  capturing_.at(stream)->nodes.push_back(node);
}

bool graph_contents::capture_framework_step(call_time now) {
  if (capturing_.empty()) return false;
  capture(capturing_.begin()->first, {.made = now, .is_framework_step = true});
  return true;
}

bool graph_contents::end_capture(std::uint64_t stream, std::uint64_t returned, call_time now) {
  const auto found = capturing_.find(stream);
  if (found == capturing_.end()) return false;
  const capture_state& ended = *found->second;
  const bool is_new = ended.target == 0 && returned != 0;
  const std::uint64_t graph = is_new ? returned : ended.target;
  // A program can add nodes to a capture's graph before we learn that it is one. Older ones are
  // those of a failed capture whose graph had the same handle.
  if (graph_nodes* by_hand = is_new ? graphs_.find(graph) : nullptr)
    std::erase_if(*by_hand, [&](const graph_node& node) { return node.added < ended.began; });
  if (graph != 0) add(graph, 0, ended.nodes, now);
  abandon_capture(stream);
  return is_new;
}

void graph_contents::abandon_capture(std::uint64_t stream) {
  const auto found = capturing_.find(stream);
  if (found == capturing_.end()) return;
  const auto belongs = [ended = found->second](const auto& entry) { return entry.second == ended; };
  std::erase_if(capturing_, belongs);
  std::erase_if(captured_events_, belongs);
}

void graph_contents::record_event(std::uint64_t event_handle, std::uint64_t stream,
                                  bool is_external) {
  if (is_capturing(stream) && !is_external) {
    captured_events_[event_handle] = capturing_.at(stream);
  } else {
    captured_events_.erase(event_handle);
  }
}

void graph_contents::wait_for_event(std::uint64_t stream, std::uint64_t event_handle) {
  if (const auto captured = captured_events_.find(event_handle); captured != captured_events_.end())
    capturing_[stream] = captured->second;
}

void graph_contents::destroy(std::uint64_t graph, call_time began) {
  graph_nodes* found = graphs_.find_older(graph, began);
  if (found == nullptr) return;
  const graph_nodes nodes = std::move(*found);
  graphs_.erase(graph);
  for (const graph_node& node : nodes) {
    graphs_of_nodes_.erase(node.handle, began);
    for (const std::uint64_t body : node.bodies) destroy(body, began);
  }
}

void graph_contents::add(std::uint64_t graph, std::uint64_t node, graph_nodes added,
                         call_time now) {
  if (added.empty()) return;
  graph_nodes* nodes = graphs_.find(graph);
  if (nodes == nullptr) nodes = &graphs_.set(graph, {}, now);
  if (node != 0) graphs_of_nodes_.set(node, graph, now);
  for (graph_node& each : added) {
    each.handle = node;
    each.added = now;
    nodes->push_back(std::move(each));
  }
}

void graph_contents::add_copy_of(std::uint64_t original, std::uint64_t graph, std::uint64_t node,
                                 call_time now) {
  graph_nodes copy = flattened(original);
  // The copy's handle is not known until the program asks for it.
  if (node != 0) copy.push_back({.bodies = {0}});
  add(graph, node, std::move(copy), now);
}

void graph_contents::open_child(std::uint64_t node, std::uint64_t copy) {
  const std::uint64_t* graph = graphs_of_nodes_.find(node);
  graph_nodes* nodes = graph != nullptr ? graphs_.find(*graph) : nullptr;
  if (nodes == nullptr) return;
  const auto unopened = std::ranges::find_if(*nodes, [&](const graph_node& each) {
    return each.handle == node && !each.bodies.empty() && each.bodies[0] == 0;
  });
  if (unopened == nodes->end()) return;
  unopened->bodies[0] = copy;
  create(copy);
}

void graph_contents::destroy_node(std::uint64_t node, call_time began) {
  const std::uint64_t* graph = graphs_of_nodes_.find_older(node, began);
  graph_nodes* nodes = graph != nullptr ? graphs_.find(*graph) : nullptr;
  if (nodes == nullptr) return;
  graphs_of_nodes_.erase(node);
  std::vector<std::uint64_t> bodies;
  for (const graph_node& each : *nodes) {
    if (each.handle == node) bodies.insert(bodies.end(), each.bodies.begin(), each.bodies.end());
  }
  std::erase_if(*nodes, [&](const graph_node& each) { return each.handle == node; });
  for (const std::uint64_t body : bodies) destroy(body, began);
}

// Nothing reports which branch the GPU takes, or how often a loop runs. So a body counts once. A
// kernel that is twice in one branch and three times in another counts three times.
graph_nodes graph_contents::flattened(std::uint64_t graph, int depth) {
  const graph_nodes* nodes = graphs_.find(graph);
  graph_nodes flat;
  if (nodes == nullptr || depth > limits::nesting) return flat;
  for (const graph_node& node : *nodes) {
    if (node.bodies.empty()) flat.push_back(node);
    std::unordered_map<std::uint64_t, int> counted;  // by kernel
    for (const std::uint64_t body : node.bodies) {
      std::unordered_map<std::uint64_t, int> in_body;
      for (graph_node& inner : flattened(body, depth + 1)) {
        if (inner.kernel) {
          const std::uint64_t kernel = inner.kernel->identity;
          if (++in_body[kernel] <= counted[kernel]) continue;
          ++counted[kernel];
        }
        flat.push_back(std::move(inner));
      }
    }
  }
  return flat;
}

void graph_contents::instantiate(std::uint64_t executable, std::uint64_t graph, call_time now) {
  std::ranges::stable_sort(executables_.set(executable, flattened(graph), now), {},
                           [](const graph_node& node) { return node.made; });
}

}  // namespace vramledger
