#include "ledger/catalog/range_table.hpp"

namespace vramledger {

std::string range_table::path_of(range_id range) const {
  if (range == root_range) return "";
  std::string path = path_of(nodes[range].parent);
  if (!path.empty()) path += '/';
  return path.append(shown_name(range));
}

bool range_table::is_valid() const {
  if (!nodes.has_valid_size() || nodes.size() == 0 || nodes[root_range].depth != 0) return false;
  for (range_id range = 1; range < nodes.size(); ++range) {
    const range_node& node = nodes[range];
    if (node.parent >= range || node.depth > limits::nesting ||
        node.depth != nodes[node.parent].depth + 1)
      return false;
  }
  return true;
}

}  // namespace vramledger
