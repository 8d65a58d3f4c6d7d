#include "ledger/catalog/range_tree.hpp"

#include <map>

#include "common/base/split.hpp"

namespace vramledger {

std::vector<std::string_view> parts_of_range_name(std::string_view name) {
  std::vector<std::string_view> parts = nonempty_parts(stored_part_of(name), '/');
  if (parts.empty()) parts.emplace_back("(unnamed)");
  return parts;
}

range_tree::range_tree(range_table& ranges, table_storage& storage, counter_names* counters)
    : table_(ranges), storage_(storage), counters_(counters), latest_child_(1) {
  storage_.reserve(&table_.ran_out, sizeof table_.ran_out);
  table_.nodes.append(storage_, {});
}

[[gnu::noinline]] range_tree::child range_tree::enter_by_search(range_id parent,
                                                                std::string_view name,
                                                                std::int64_t calls) {
  const bool is_one_part =
      !name.empty() && stored_part_of(name) == name && name.find('/') == std::string_view::npos;
  if (is_one_part) return enter_part(parent, name, calls);
  child reached{parent};
  for (const std::string_view part : parts_of_range_name(name)) {
    const child next = enter_part(reached.range, part, calls);
    reached = {next.range, std::max(reached.placed, next.placed)};
    if (reached.placed == fit::no_room) break;
  }
  return reached;
}

range_tree::child range_tree::enter_part(range_id parent, std::string_view part,
                                         std::int64_t calls) {
  const std::optional<std::string> family =
      counters_ != nullptr ? counters_->family_of(part) : std::nullopt;
  const std::string_view name = family ? *family : part;
  const auto known = children_.find({parent, name});
  if (known == children_.end() && counters_ != nullptr && counters_->starts_family(name)) {
    show_members_under_their_families();
    return enter_part(parent, part, calls);
  }
  const child found = known != children_.end() ? child{known->second} : add(parent, name);
  if (found.placed == fit::no_room) return found;

  range_node& node = table_.nodes[found.range];
  node.calls += calls;
  if (family) return {found.range, fit::folded};
  latest_child_[parent] = {table_.names[node.name], found.range};
  return found;
}

range_tree::child range_tree::add(range_id parent, std::string_view name) {
  const std::uint32_t depth = table_.nodes[parent].depth + 1;
  if (table_.nodes.room() == 0 || depth > limits::nesting || !table_.names.has_room_for(1)) {
    table_.ran_out = 1;
    return {parent, fit::no_room};
  }
  const text_id text = table_.names.add(storage_, name);
  const range_id added =
      table_.nodes.append(storage_, {.parent = parent, .name = text, .depth = depth});
  latest_child_.emplace_back();
  children_.emplace(child_key{parent, table_.names[text]}, added);
  return {added};
}

// A family's first members got their own rows before it was detected. They are now shown under its
// name, and the summary joins the rows that show the same path.
void range_tree::show_members_under_their_families() {
  std::map<std::string, text_id> texts;
  for (range_id range = 1; range < table_.nodes.size(); ++range) {
    const auto family = counters_->family_of(table_.shown_name(range));
    if (!family || !table_.names.has_room_for(1)) continue;
    text_id& text = texts[*family];
    if (text == no_text) text = table_.names.add(storage_, *family);
    table_.nodes[range].family = text;
  }
  std::ranges::fill(latest_child_, std::pair(std::string_view(), root_range));
}

}  // namespace vramledger
