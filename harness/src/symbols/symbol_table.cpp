#include "symbols/symbol_table.hpp"

#include <algorithm>
#include <cstring>

#include "base/limits.hpp"

namespace vramledger {

symbol_table::symbol_table(const elf_file& module)
    : module_(module), is_stripped_(module.header_of(".symtab") == nullptr) {
  constexpr std::size_t enough = 256 * mib;  // for 11 million symbols
  const std::string table = module.read(is_stripped_ ? ".dynsym" : ".symtab", 0, enough);
  for (std::size_t at = 0; at + sizeof(Elf64_Sym) <= table.size(); at += sizeof(Elf64_Sym)) {
    Elf64_Sym symbol{};
    std::memcpy(&symbol, &table[at], sizeof symbol);
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
        symbol.st_size > 0)
      functions_.push_back(symbol);
  }
  std::ranges::stable_sort(functions_, {}, &Elf64_Sym::st_value);
}

std::string symbol_table::at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(functions_, address, {}, &Elf64_Sym::st_value);
  if (after == functions_.begin()) return "";
  const Elf64_Sym& function = *std::prev(after);
  if (address - function.st_value >= function.st_size) return "";
  constexpr std::size_t longest_name = 16 * kib;
  const std::string name =
      module_.read(is_stripped_ ? ".dynstr" : ".strtab", function.st_name, longest_name);
  return name.substr(0, name.find('\0'));
}

}  // namespace vramledger
