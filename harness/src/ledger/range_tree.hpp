#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ledger/state.hpp"

namespace vramledger {

// Gives each range path an id.
class range_tree {
 public:
  explicit range_tree(ledger_state& state);

  // Finds or adds a child. A name with slashes is a path, so that a path names one range only.
  // With no room left this gives the parent, and marks the state as folded.
  range_id child(range_id parent, std::string_view name, std::int64_t calls);
  range_id enter(range_id parent, std::string_view name) { return child(parent, name, 1); }

 private:
  [[gnu::noinline]] range_id direct_child(range_id parent, std::string_view name);

  ledger_state& state_;
  std::unordered_multimap<std::uint64_t, range_id> by_hash_;
  std::vector<std::pair<std::string_view, range_id>> latest_child_{1};  // by parent
};

[[gnu::noinline]] std::string path_of(const ledger_state& state, range_id range);

}  // namespace vramledger
