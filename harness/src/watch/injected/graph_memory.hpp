#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

namespace vramledger {

// Allocations inside CUDA graphs. Capturing one only makes a node; the memory comes and goes at
// each launch. We follow captures ourselves, because a callback may not ask the driver.
class graph_memory {
 public:
  struct node {
    std::uint64_t address = 0;
    std::int64_t bytes = 0;  // 0 for a free
  };
  using nodes = std::vector<node>;

  void begin_capture(std::uint64_t stream) { capturing_[stream] = std::make_shared<nodes>(); }

  // A stream that waits for a captured event joins the capture.
  void record_event(std::uint64_t event, std::uint64_t stream) {
    if (const auto capture = capturing_.find(stream); capture != capturing_.end())
      events_[event] = capture->second;
  }
  void wait_for_event(std::uint64_t stream, std::uint64_t event) {
    if (const auto capture = events_.find(event); capture != events_.end())
      capturing_[stream] = capture->second;
  }

  // False if the stream is not capturing, so that the call took effect at once.
  bool capture(std::uint64_t stream, node added) {
    const auto found = capturing_.empty() ? capturing_.end() : capturing_.find(stream);
    if (found == capturing_.end()) return false;
    found->second->push_back(added);
    return true;
  }

  // A graph of 0 is a capture that failed.
  void end_capture(std::uint64_t stream, std::uint64_t graph) {
    const auto found = capturing_.find(stream);
    if (found == capturing_.end()) return;
    const std::shared_ptr<nodes> ended = found->second;
    const auto belongs = [&](const auto& entry) { return entry.second == ended; };
    std::erase_if(capturing_, belongs);
    std::erase_if(events_, belongs);
    for (const node& each : graph != 0 ? *ended : nodes{}) add(graph, each);
  }

  void add(std::uint64_t graph, node added) { graphs_[graph].push_back(added); }
  void destroy(std::uint64_t graph) { graphs_.erase(graph); }

  void instantiate(std::uint64_t executable, std::uint64_t graph) {
    executables_.erase(executable);
    if (const auto found = graphs_.find(graph); found != graphs_.end())
      executables_[executable] = found->second;
  }
  void destroy_executable(std::uint64_t executable) { executables_.erase(executable); }

  [[nodiscard]] const nodes* nodes_of(std::uint64_t executable) const {
    const auto found = executables_.find(executable);
    return found == executables_.end() ? nullptr : &found->second;
  }

 private:
  std::unordered_map<std::uint64_t, std::shared_ptr<nodes>> capturing_;
  std::unordered_map<std::uint64_t, std::shared_ptr<nodes>> events_;
  std::unordered_map<std::uint64_t, nodes> graphs_;
  std::unordered_map<std::uint64_t, nodes> executables_;
};

}  // namespace vramledger
