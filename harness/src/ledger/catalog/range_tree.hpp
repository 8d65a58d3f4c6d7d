#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "common/base/hash.hpp"
#include "ledger/catalog/counter_names.hpp"
#include "ledger/catalog/range_table.hpp"

namespace vramledger {

// Splits a name at its slashes, so that pushing "a/b" is the same as pushing "a" and then "b".
// There is always at least one part.
std::vector<std::string_view> parts_of_range_name(std::string_view name);

// Fills a range table: gives each path an id.
class range_tree {
 public:
  // From best to worst.
  enum class fit : std::uint8_t {
    exact,
    folded,   // the name has a counter, and this id is its whole family's
    no_room,  // the table is full, and this id is an ancestor's
  };

  struct child {
    range_id range = root_range;
    fit placed = fit::exact;
  };

  // With `counters`, names that differ only by a counter come to share a range.
  range_tree(range_table& ranges, table_storage& storage, counter_names* counters = nullptr);

  // Finds or adds a child, and adds to its calls.
  child enter(range_id parent, std::string_view name, std::int64_t calls = 1) {
    // The tightest loops open one range again and again.
    const auto& [latest_name, latest] = latest_child_[parent];
    if (latest == root_range || latest_name != name) return enter_by_search(parent, name, calls);
    table_.nodes[latest].calls += calls;
    return {latest};
  }

  void add_calls(range_id range, std::int64_t calls) { table_.nodes[range].calls += calls; }
  void mark_as_library_range(range_id range) { table_.nodes[range].belongs_to_library = 1; }
  [[nodiscard]] const range_table& ranges() const { return table_; }

 private:
  struct child_key {
    range_id parent;
    std::string_view name;  // points into `range_table::names`
    bool operator==(const child_key&) const = default;
  };
  struct child_hash {
    std::size_t operator()(const child_key& key) const noexcept {
      return hash_of_parts(key.parent, std::hash<std::string_view>{}(key.name));
    }
  };

  child enter_by_search(range_id parent, std::string_view name, std::int64_t calls);
  child enter_part(range_id parent, std::string_view part, std::int64_t calls);
  child add(range_id parent, std::string_view name);
  void show_members_under_their_families();

  range_table& table_;
  table_storage& storage_;
  counter_names* counters_;
  std::unordered_map<child_key, range_id, child_hash> children_;
  std::vector<std::pair<std::string_view, range_id>> latest_child_;  // by parent
};

}  // namespace vramledger
