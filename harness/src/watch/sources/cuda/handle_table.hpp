#pragma once

#include <optional>
#include <unordered_map>

#include "common/data/event.hpp"

namespace vramledger {

// What we know of each of the driver's handles. As with blocks, another thread can be given a
// handle again before we get the exit callback of the call that destroyed it.
template <class Value>
class handle_table {
 public:
  Value& set(std::uint64_t handle, Value value, call_time now) {
    return (entries_[handle] = {std::move(value), now}).value;
  }

  // Null if it is unknown.
  Value* find(std::uint64_t handle) {
    const auto found = entries_.find(handle);
    return found == entries_.end() ? nullptr : &found->second.value;
  }

  // The same, but null also if it was set after a call `began`.
  Value* find_older(std::uint64_t handle, call_time began) {
    const auto found = entries_.find(handle);
    return found == entries_.end() || found->second.set_at > began ? nullptr : &found->second.value;
  }

  void erase(std::uint64_t handle, call_time began = end_of_time) {
    if (find_older(handle, began) != nullptr) entries_.erase(handle);
  }

 private:
  struct entry {
    Value value;
    call_time set_at = 0;
  };

  std::unordered_map<std::uint64_t, entry> entries_;
};

}  // namespace vramledger
