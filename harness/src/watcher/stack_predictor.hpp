#pragma once

#include <unordered_map>

#include "data/event.hpp"

namespace vramledger {

// What can be seen of an allocation at no cost. Those that look alike mostly come from one line.
struct allocation_look {
  std::int64_t bytes = 0;
  std::uint64_t stack_depth = 0;  // in bytes; calls through different functions mostly differ in it
  range_id range = root_range;
  device_id device = 0;
  gauge measure = gauge::allocated;
  bool operator==(const allocation_look&) const = default;
};

// Unwinding costs more than a stream-ordered allocation does. So it is done for the first few
// allocations that look alike, and after those at the 16th, the 32nd and so on. For the rest this
// predicts the stack: the same as before, or, where several lines have taken turns, the one that
// followed last time.
class stack_predictor {
 public:
  // `unwind()` gives the true stack.
  template <class Unwind>
  stack_id stack_of(const allocation_look& look, Unwind unwind) {
    history& alike = latest_ != nullptr && look == latest_look_ ? *latest_ : history_of(look);
    ++alike.allocations;
    return alike.is_due_for_unwinding() ? alike.learn(unwind()) : alike.predict();
  }

 private:
  // Of the allocations that share a look.
  struct history {
    [[nodiscard]] bool is_due_for_unwinding() const;
    stack_id learn(stack_id seen);
    stack_id predict();

    std::uint64_t allocations = 0;
    stack_id latest = no_stack;
    std::unordered_map<stack_id, stack_id> followed_by;  // empty while there has been one stack
  };

  struct look_hash {
    std::size_t operator()(const allocation_look& look) const noexcept;
  };

  history& history_of(const allocation_look& look);

  std::unordered_map<allocation_look, history, look_hash> histories_;
  std::unordered_map<range_id, std::size_t> looks_in_range_;
  allocation_look latest_look_;
  history* latest_ = nullptr;
};

}  // namespace vramledger
