#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "common/symbols/symbolizer.hpp"
#include "ledger/catalog/stack_table.hpp"

namespace vramledger {

// Symbolizes the frames of stored stacks. One reader can serve many processes' tables, and reads
// each program or library only once.
class frame_reader {
 public:
  // Innermost first. Never empty.
  const std::vector<source_frame>& functions_at(const stack_table& stacks,
                                                const stack_frame& frame);
  symbolizer& symbols_of(const stack_table& stacks, std::uint32_t module) {
    return file_of(stacks, module).symbols;
  }

  // Why the source lines of a program or library may be missing.
  enum class obstacle { none, replaced, no_split_dwarf, merged_lines };
  // For a module that has been read, by its file name.
  [[nodiscard]] obstacle obstacle_in(std::string_view file_name) const;
  // Whether that module has lost its symbols, and has this text among its constants.
  bool is_stripped_of(std::string_view file_name, std::string_view text);
  [[nodiscard]] std::size_t open_files() const { return modules_.size(); }

 private:
  struct module_file {
    module_file(const std::string& path, bool replaced)
        : was_replaced(replaced), symbols(replaced ? "" : path) {}

    bool was_replaced;
    bool has_merged_lines = false;
    symbolizer symbols;
    std::map<std::uint64_t, std::vector<source_frame>> functions;  // by address
    std::map<std::string, bool> is_stripped_of;                    // by text
  };

  module_file& file_of(const stack_table& stacks, std::uint32_t module);

  std::map<std::pair<std::string, std::int64_t>, module_file> modules_;  // by path and mtime
};

}  // namespace vramledger
