#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace vramledger {

// Detects names that contain a counter. "level 0" to "level 4" are five ranges, each with its own
// figures. "solve_0" to "solve_9000" would fill any table, so they become one family, "solve_*".
// The test is how many names differ in that number alone.
class counter_names {
 public:
  // While `is_crowded` returns true, fewer names make a family, since each name can need many rows.
  explicit counter_names(std::function<bool()> is_crowded) : is_crowded_(std::move(is_crowded)) {}

  [[nodiscard]] std::optional<std::string> family_of(std::string_view name) const;

  // Notes a name that is in no family yet. True if that makes enough similar names to start one.
  bool starts_family(std::string_view name);

 private:
  std::function<bool()> is_crowded_;
  std::unordered_set<std::string> noted_;
  std::unordered_map<std::string, std::size_t> members_;  // the count for each possible family
  std::unordered_set<std::string> families_;
};

}  // namespace vramledger
