#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace vramledger {

// Tells counters from other numbers in names. "level 0" to "level 4" are five things, each with its
// own figures. "solve_0" to "solve_9000" are one, the family "solve_*", and would fill any table.
// What tells them apart is how many names differ in that number alone.
class counter_names {
 public:
  // Fewer names make a family while `is_crowded`, since each may bring many rows with it.
  explicit counter_names(std::function<bool()> is_crowded) : is_crowded_(std::move(is_crowded)) {}

  [[nodiscard]] std::optional<std::string> family_of(std::string_view name) const;

  // Notes a name that is in no family. True if it was the one too many, so that now it is in one.
  bool founds_family(std::string_view name);

 private:
  std::function<bool()> is_crowded_;
  std::unordered_set<std::string> noted_;
  std::unordered_map<std::string, std::size_t> members_;  // of each family that there may be
  std::unordered_set<std::string> families_;
};

}  // namespace vramledger
