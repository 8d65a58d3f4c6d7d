#pragma once

#include <unordered_map>
#include <vector>

#include "common/contract/watch_settings.hpp"
#include "ledger/catalog/range_tree.hpp"
#include "watch/core/patterns.hpp"
#include "watch/core/watched_thread.hpp"

namespace vramledger {

// Turns the beginnings and ends of ranges into paths. A thread has one path through all domains,
// and a started range lies on the path of the thread that started it until any thread ends it.
class range_stacks {
 public:
  // A range that has just begun or ended. It fits one register, which the tightest loops notice.
  struct edge {
    range_id range = root_range;
    bool lacks_room = false;
    bool is_step = false;
    bool exists = false;  // false for an end that had no beginning
  };

  range_stacks(range_tree& tree, const watch_settings& settings);

  // A thread with nothing open takes the path of the thread that runs the steps, or a server's
  // phase.
  [[nodiscard]] range_position position_of(const watched_thread& thread) const {
    if (!thread.ranges.empty()) return thread.ranges.back().position;
    if (!leader_ || leader_->ranges.empty() || phase() != root_range) return outside_all_.position;
    range_position borrowed = leader_->ranges.back().position;
    borrowed.is_borrowed = true;
    return borrowed;
  }

  // Until a step opens, the main thread leads.
  void lead(watched_thread& thread, bool by_stepping) {
    if (leader_.get() != &thread && (by_stepping || !leader_steps_))
      leader_ = thread.shared_from_this();
    leader_steps_ = leader_steps_ || by_stepping;
  }

  // Puts all that follows into a range of this name, in place of the previous phase. A thread's
  // open ranges move there when it next calls `follow_phase`.
  void begin_phase(std::string_view name);
  void follow_phase(watched_thread& thread);
  [[nodiscard]] range_id phase() const { return outside_all_.position.range; }

  edge begin(watched_thread& thread, const events::range_begin& begun);
  edge end(watched_thread& thread, const events::range_end& ended);

 private:
  // What the user's patterns say of a path.
  struct pattern_match {
    bool is_step = false;
    bool suppressed = false;
  };

  open_range& push(watched_thread& thread, std::string_view name, bool is_started,
                   std::int64_t calls);
  [[nodiscard]] std::string_view name_of(const open_range& range) const;
  pattern_match match_innermost(const watched_thread& thread);
  [[nodiscard]] pattern_match match_patterns(const watched_thread& thread) const;
  void forget_middle(watched_thread& thread);
  edge remove(watched_thread& thread, std::size_t place);
  void reopen(watched_thread& thread, const std::vector<open_range>& closed);
  void reopen_one_level_up(watched_thread& thread, std::size_t place);

  range_tree& tree_;
  open_range outside_all_;
  std::string step_;
  bool step_has_wildcard_;
  suppression_list suppressions_;
  std::vector<std::optional<pattern_match>> matches_;  // by range, of exact paths
  std::shared_ptr<watched_thread> leader_;
  bool leader_steps_ = false;
  std::unordered_map<std::uint64_t, std::shared_ptr<watched_thread>> starters_;  // by id
};

}  // namespace vramledger
