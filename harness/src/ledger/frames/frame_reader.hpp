#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "common/symbols/symbolizer.hpp"
#include "ledger/catalog/stack_table.hpp"

namespace vramledger {

// Gives the machine frames of stored stacks their functions and lines. One can serve many tables,
// and reads each program or library once.
class frame_reader {
 public:
  // Innermost first. Never empty.
  const std::vector<source_frame>& functions_at(const stack_table& stacks,
                                                const stack_frame& frame);
  symbolizer& symbols_of(const stack_table& stacks, std::uint32_t module) {
    return file_of(stacks, module).symbols;
  }

  // What stands between a program or library and its lines.
  enum class obstacle { none, replaced, no_split_dwarf, merged_lines };
  // Of one that has been looked into, by its file's name.
  [[nodiscard]] obstacle obstacle_in(std::string_view file_name) const;

 private:
  struct module_file {
    module_file(const std::string& path, bool replaced)
        : was_replaced(replaced), symbols(replaced ? "" : path) {}

    bool was_replaced;
    bool has_merged_lines = false;
    symbolizer symbols;
    std::map<std::uint64_t, std::vector<source_frame>> functions;  // by address
  };

  module_file& file_of(const stack_table& stacks, std::uint32_t module);

  std::map<std::pair<std::string, std::int64_t>, module_file> modules_;  // by path and age
};

}  // namespace vramledger
