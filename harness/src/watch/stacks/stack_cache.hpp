#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "watch/stacks/stored_stack.hpp"

namespace vramledger {

// Where a frame keeps its return address, and what that is.
struct return_slot {
  const std::uint64_t* place = nullptr;
  std::uint64_t address = 0;
};

// Unwinding costs more than a stream-ordered allocation does, so each stack is unwound once. That
// shows where its return addresses lie. A thread that is as deep as it was then, with the same
// addresses in the same places, has the same stack: to know it again takes one load for each frame.
class stack_cache {
 public:
  // `frame` is the caller's own frame address. Null if this stack is not remembered.
  const stored_stack* recognise(const void* frame) {
    if (frame != latest_frame_) select_depth(frame);
    std::vector<known_stack>& known = latest_->known;
    // A loop goes through its stacks in one order, so the search starts at the last match.
    for (std::size_t tries = known.size(); tries > 0; --tries) {
      if (is_on_stack(known[latest_->match].slots)) return &known[latest_->match].found;
      if (++latest_->match == known.size()) latest_->match = 0;
    }
    return nullptr;
  }

  // `slots` are those of the frames outside `frame`, innermost first.
  void remember(const void* frame, std::vector<return_slot> slots, stored_stack found);

 private:
  struct known_stack {
    std::vector<return_slot> slots;
    stored_stack found;
  };
  struct stacks_of_one_depth {
    std::vector<known_stack> known;
    std::size_t match = 0;
  };

  // Each match proves that the next frame exists, so this never reads past the stack's end.
  [[gnu::no_sanitize_address]] static bool is_on_stack(const std::vector<return_slot>& slots) {
    // NOLINTNEXTLINE(readability-use-anyofallof): a lambda would be sanitized
    for (const return_slot& slot : slots) {
      if (*slot.place != slot.address) return false;
    }
    return true;
  }

  void select_depth(const void* frame);

  std::unordered_map<const void*, stacks_of_one_depth> by_frame_;
  const void* latest_frame_ = nullptr;
  stacks_of_one_depth* latest_ = nullptr;
  std::size_t entries_ = 0;
};

}  // namespace vramledger
