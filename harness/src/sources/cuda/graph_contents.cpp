#include "sources/cuda/graph_contents.hpp"

#include <algorithm>

namespace vramledger {

void graph_contents::begin_capture(std::uint64_t stream, std::uint64_t target) {
  capturing_[stream] = std::make_shared<capture_state>(capture_state{target});
}

[[gnu::cold, gnu::noinline]] void graph_contents::capture(std::uint64_t stream,
                                                          const graph_node& node) {
  capturing_.at(stream)->nodes.push_back(node);
}

bool graph_contents::capture_frameworks_step(call_time now) {
  if (capturing_.empty()) return false;
  capture(capturing_.begin()->first, {.memory = {.made = now}, .is_frameworks_step = true});
  return true;
}

bool graph_contents::end_capture(std::uint64_t stream, std::uint64_t returned, call_time now) {
  const auto found = capturing_.find(stream);
  if (found == capturing_.end()) return false;
  const capture_state& ended = *found->second;
  const bool is_new = ended.target == 0 && returned != 0;
  const std::uint64_t graph = is_new ? returned : ended.target;
  if (graph != 0) add(graph, ended.nodes, now);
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

void graph_contents::add(std::uint64_t graph, const graph_nodes& added, call_time now) {
  if (added.empty()) return;
  graph_nodes* nodes = graphs_.find(graph);
  if (nodes == nullptr) nodes = &graphs_.set(graph, {}, now);
  nodes->insert(nodes->end(), added.begin(), added.end());
}

void graph_contents::add_child(std::uint64_t graph, std::uint64_t child, call_time now) {
  if (const graph_nodes* nodes = graphs_.find(child)) add(graph, graph_nodes(*nodes), now);
}

void graph_contents::instantiate(std::uint64_t executable, std::uint64_t graph, call_time now) {
  executables_.erase(executable);
  if (const graph_nodes* nodes = graphs_.find(graph)) {
    std::ranges::stable_sort(executables_.set(executable, *nodes, now), {},
                             [](const graph_node& node) { return node.memory.made; });
  }
}

}  // namespace vramledger
