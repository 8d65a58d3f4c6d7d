#include "symbols/debug_format.hpp"

#include <algorithm>
#include <array>

namespace vramledger {
namespace {

// Zero past the end.
std::uint32_t word_in(const std::string& bytes) {
  std::uint32_t word = 0;
  bytes.copy(reinterpret_cast<char*>(&word), sizeof word);
  return word;
}

bool is_compressed_with_zstd(const elf_file& module, const Elf64_Shdr& section) {
  constexpr std::uint32_t zstd = 2;  // ELFCOMPRESS_ZSTD, which older headers lack
  return (section.sh_flags & SHF_COMPRESSED) != 0 && word_in(module.read(section, 0, 4)) == zstd;
}

// Each unit begins with its length, or with this mark if that takes 64 bits.
bool has_a_64_bit_unit(const elf_file& module) {
  constexpr std::uint32_t mark = 0xffffffff;
  std::uint64_t offset = 0;
  while (const std::uint32_t length = word_in(module.read(".debug_info", offset, 4))) {
    if (length == mark) return true;
    offset += sizeof length + length;
  }
  return false;
}

}  // namespace

debug_format::debug_format(const elf_file& module) {
  const auto has = [&](const char* section) { return module.header_of(section) != nullptr; };
  has_lines = has(".debug_line") || has(".zdebug_line");
  may_lie_elsewhere = has(".gnu_debuglink");
  is_split = has(".debug_gnu_pubnames") && has(".debug_addr");
  const auto is_zstd = [&](const char* section) {
    return has(section) && is_compressed_with_zstd(module, *module.header_of(section));
  };
  // A linker compresses only the sections that gain by it.
  is_unusual =
      std::ranges::any_of(std::array{".debug_info", ".debug_line", ".debug_str"}, is_zstd) ||
      has_a_64_bit_unit(module);
}

}  // namespace vramledger
