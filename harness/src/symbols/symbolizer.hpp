#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/addr2line.hpp"
#include "symbols/backtrace_reader.hpp"
#include "symbols/debug_format.hpp"
#include "symbols/symbol_table.hpp"

namespace vramledger {

// Turns addresses into functions and lines: by libbacktrace where the build has that and it can
// read the file, and otherwise by addr2line.
class symbolizer {
 public:
  explicit symbolizer(symbols_of whose) : backtrace_(whose) {}

  // Innermost first: inlining puts several functions at one address. Never empty.
  std::vector<source_frame> look_up(std::string_view module_path, std::uint64_t module_base,
                                    std::uint64_t address);

  // What stands between a file's debug information and its lines.
  enum class obstacle { none, no_addr2line, unusual_format, split_dwarf };
  // Of a program or library that has been looked into, by its file's name.
  [[nodiscard]] obstacle obstacle_in(std::string_view file_name) const;

 private:
  struct known_module {
    explicit known_module(const std::string& path) : file(path), format(file) {}

    elf_file file;
    debug_format format;
    std::optional<addr2line> lines;
    std::optional<symbol_table> functions;
  };

  static std::vector<source_frame> by_addr2line(const std::string& path, known_module& module,
                                                std::uint64_t address);

  backtrace_reader backtrace_;
  std::map<std::string, known_module> modules_;  // by path
};

}  // namespace vramledger
