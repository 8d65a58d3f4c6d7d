#pragma once

#include <vector>

#include "symbols/elf_file.hpp"

namespace vramledger {

// The functions of a program or library by their addresses in the file. It points into `module`.
class symbol_table {
 public:
  explicit symbol_table(const elf_file& module);

  // Empty unless a function spans the address: the nearest one before it may be any other.
  [[nodiscard]] std::string at(std::uint64_t address) const;

 private:
  const elf_file& module_;
  bool is_stripped_;
  std::vector<Elf64_Sym> functions_;  // by address
};

}  // namespace vramledger
