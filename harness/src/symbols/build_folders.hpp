#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "symbols/elf_file.hpp"

namespace vramledger {

// The folders that the compiler ran in, for one program or library. A Makefile's `src/grid.cu` is
// relative to such a folder, and libbacktrace neither joins the two nor tells the folder.
class build_folders {
 public:
  explicit build_folders(const std::string& module_path);

  // Of the code at an address in the file. Empty unless the debug information gives a full path.
  [[nodiscard]] std::string at(std::uint64_t address);

 private:
  struct code_range {
    std::uint64_t bytes = 0;
    std::uint64_t unit = 0;  // where its compilation unit starts in .debug_info
  };

  elf_file module_;
  std::map<std::uint64_t, code_range> code_by_start_;
  std::map<std::uint64_t, std::string> folder_by_unit_;  // of the units read so far
};

}  // namespace vramledger
