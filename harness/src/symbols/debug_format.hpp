#pragma once

#include "symbols/elf_file.hpp"

namespace vramledger {

// How a program or library holds its debug information, as far as that decides who can read it.
struct debug_format {
  explicit debug_format(const elf_file& module);

  bool has_lines = false;
  bool may_lie_elsewhere = false;  // in a file of its own, as a distribution's does
  bool is_unusual = false;         // compressed with zstd, or 64-bit DWARF
  bool is_split = false;           // what was inlined is told only in .dwo files
};

}  // namespace vramledger
