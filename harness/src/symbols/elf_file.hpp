#pragma once

#include <elf.h>

#include <cstdint>
#include <map>
#include <string>

#include "base/posix.hpp"

namespace vramledger {

// Reads parts of a program's or library's sections. Any other file has no sections.
class elf_file {
 public:
  explicit elf_file(const std::string& path);

  // Null if there is none.
  [[nodiscard]] const Elf64_Shdr* header_of(const std::string& section) const;
  // At most `most` bytes, and none of a section that is missing or compressed.
  [[nodiscard]] std::string read(const std::string& section, std::uint64_t offset,
                                 std::size_t most) const;
  // As the file has them.
  [[nodiscard]] std::string read(const Elf64_Shdr& section, std::uint64_t offset,
                                 std::size_t most) const;

 private:
  template <class T>
  [[nodiscard]] T read_object(std::uint64_t position) const;

  descriptor file_;
  std::map<std::string, Elf64_Shdr> sections_;
};

}  // namespace vramledger
