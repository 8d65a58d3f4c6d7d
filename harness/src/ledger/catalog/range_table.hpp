#pragma once

#include <string>

#include "common/data/event.hpp"
#include "ledger/catalog/table.hpp"

namespace vramledger {

struct range_node {
  range_id parent;
  text_id name;
  text_id family;  // set if the name later proved to hold a counter: "solve_*" for "solve_3"
  std::uint32_t depth;
  std::int64_t calls;
  std::uint8_t belongs_to_library;
};

// The tree of range paths. Row 0 is the root, and parents come before their children.
struct range_table {
  [[nodiscard]] std::string_view shown_name(range_id range) const {
    const range_node& node = nodes[range];
    return names[node.family != no_text ? node.family : node.name];
  }
  [[nodiscard]] std::string path_of(range_id range) const;
  // Whether a table from a file is safe to read.
  [[nodiscard]] bool is_valid() const;

  std::uint8_t ran_out;  // the table was full when a range was opened
  fixed_table<range_node, limits::ranges + 1> nodes;
  text_table names;
};

}  // namespace vramledger
