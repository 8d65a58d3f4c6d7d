#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "ledger/ledger.hpp"
#include "watch/injected/settings.hpp"

namespace vramledger {

struct open_range {
  range_id range = root_range;
  std::uint64_t domain = 0;
  std::uint64_t id = 0;  // of a start/end range; 0 for a pushed one
  bool is_step = false;
};

struct watched_thread : std::enable_shared_from_this<watched_thread> {
  std::vector<open_range> ranges;
  std::int64_t pushes_dropped = 0;
  device_id device = 0;  // of its latest CUDA call
};

// Turns NVTX calls into paths. A thread has one path through all domains, and a start/end range
// lies on the path of the thread that started it until any thread ends it.
class range_stacks {
 public:
  range_stacks(ledger_state& state, ledger& books, const watch_settings& settings);

  // A thread with nothing open takes the path of the thread that runs the steps.
  [[nodiscard]] range_id current(const watched_thread& thread) const {
    const watched_thread& source = thread.ranges.empty() && leader_ ? *leader_ : thread;
    return source.ranges.empty() ? root_range : source.ranges.back().range;
  }

  // Until a step opens, the main thread leads.
  void lead(watched_thread& thread, bool by_stepping);

  open_range open(watched_thread& thread, std::uint64_t domain, std::string_view name, bool has_id);
  std::optional<open_range> pop(watched_thread& thread, std::uint64_t domain);
  std::optional<open_range> end(std::uint64_t id);

 private:
  range_id child(range_id parent, std::string_view name, std::int64_t calls);
  open_range remove(watched_thread& thread, std::size_t position);

  ledger_state& state_;
  ledger& books_;
  const watch_settings& settings_;
  bool step_is_pattern_;
  std::vector<std::uint8_t> is_step_{0};  // by range
  std::shared_ptr<watched_thread> leader_;
  bool leader_steps_ = false;
  std::unordered_map<std::uint64_t, std::shared_ptr<watched_thread>> starters_;
  std::uint64_t last_id_ = 0;
};

}  // namespace vramledger
