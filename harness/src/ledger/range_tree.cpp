#include "ledger/range_tree.hpp"

#include "base/hash.hpp"

namespace vramledger {

range_tree::range_tree(ledger_state& state) : state_(state) {
  state_.range_count = 1;
}

range_id range_tree::child(range_id parent, std::string_view name, std::int64_t calls) {
  // The tightest loops open one range again and again.
  if (const auto& [latest_name, latest] = latest_child_[parent];
      latest != root_range && latest_name == name) {
    state_.ranges[latest].calls += calls;
    return latest;
  }
  name = name.substr(0, std::min(name.find('\0'), limits::name_bytes));
  if (name.find_first_not_of('/') == std::string_view::npos) name = "(unnamed)";
  while (!name.empty()) {
    const std::string_view part = name.substr(0, name.find('/'));
    name.remove_prefix(std::min(part.size() + 1, name.size()));
    if (part.empty()) continue;
    const range_id found = direct_child(parent, part);
    if (found == parent) break;
    state_.ranges[found].calls += calls;
    latest_child_[parent] = {state_.texts[state_.ranges[found].name], found};
    parent = found;
  }
  return parent;
}

range_id range_tree::direct_child(range_id parent, std::string_view name) {
  const std::uint64_t hash = mix(std::hash<std::string_view>{}(name), parent);
  for (auto entry = by_hash_.find(hash); entry != by_hash_.end() && entry->first == hash; ++entry) {
    const range_node& node = state_.ranges[entry->second];
    if (node.parent == parent && state_.texts[node.name] == name) return entry->second;
  }
  const range_node& above = state_.ranges[parent];
  const bool has_room = state_.range_count < limits::ranges && above.depth < limits::nesting;
  const text_id text = has_room ? state_.texts.add(name) : 0;
  if (text == 0) {
    state_.folded = 1;
    return parent;
  }
  const range_id added = state_.range_count;
  state_.ranges[added] = {parent, text, 0, static_cast<std::uint16_t>(above.depth + 1),
                          above.suppressed};
  ++state_.range_count;
  by_hash_.emplace(hash, added);
  latest_child_.emplace_back();
  return added;
}

std::string path_of(const ledger_state& state, range_id range) {
  if (range == root_range) return "";
  const range_node& node = state.ranges[range];
  const std::string above = path_of(state, node.parent);
  return (above.empty() ? above : above + "/") + std::string(state.texts[node.name]);
}

}  // namespace vramledger
