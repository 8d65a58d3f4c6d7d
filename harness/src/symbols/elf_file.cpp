#include "symbols/elf_file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>

namespace vramledger {

template <class T>
T elf_file::read_object(std::uint64_t position) const {
  T object{};
  const ssize_t count = pread(file_.get(), &object, sizeof(T), static_cast<off_t>(position));
  return count == sizeof(T) ? object : T{};
}

elf_file::elf_file(const std::string& path) : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  constexpr std::size_t longest_name = 32;
  const auto header = read_object<Elf64_Ehdr>(0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return;
  const auto section_at = [&](std::size_t index) {
    return read_object<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const Elf64_Shdr names = section_at(header.e_shstrndx);
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr section = section_at(index);
    const std::string name = read(names, section.sh_name, longest_name);
    sections_.emplace(name.substr(0, name.find('\0')), section);
  }
}

const Elf64_Shdr* elf_file::header_of(const std::string& section) const {
  const auto found = sections_.find(section);
  return found == sections_.end() ? nullptr : &found->second;
}

std::string elf_file::read(const std::string& section, std::uint64_t offset,
                           std::size_t most) const {
  const Elf64_Shdr* header = header_of(section);
  const bool is_plain = header != nullptr && (header->sh_flags & SHF_COMPRESSED) == 0;
  return is_plain ? read(*header, offset, most) : "";
}

std::string elf_file::read(const Elf64_Shdr& section, std::uint64_t offset,
                           std::size_t most) const {
  if (offset >= section.sh_size) return "";
  std::string bytes(std::min(most, section.sh_size - offset), '\0');
  const ssize_t count = pread(file_.get(), bytes.data(), bytes.size(),
                              static_cast<off_t>(section.sh_offset + offset));
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

}  // namespace vramledger
