#pragma once

#include <elfutils/libdw.h>

#include <deque>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

namespace vramledger {

// A program, a library or a debug file, open in libelf and libdw. Any other file reads as empty.
class elf_file {
 public:
  struct symbol {
    std::uint64_t start = 0;
    std::uint64_t bytes = 0;
    const char* name = nullptr;
  };

  // Reads no debug information, which may take long to decompress.
  explicit elf_file(const std::filesystem::path& path) : elf_file(path, reading::sections) {}
  // Opens `path` with its DWARF, or its separate debug file if the DWARF was moved there.
  static elf_file with_debug_information(const std::filesystem::path& path,
                                         const std::filesystem::path& debug_root);

  [[nodiscard]] Dwarf* dwarf() const { return dwarf_.get(); }  // null if it has none
  [[nodiscard]] std::string_view section(std::string_view name) const;
  [[nodiscard]] std::vector<symbol> functions() const;  // by address

 private:
  enum class reading { sections, dwarf_too };

  elf_file(const std::filesystem::path& path, reading wanted);
  void decompress_zstd();
  [[nodiscard]] std::string_view build_id() const;

  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  std::deque<std::vector<char>> decompressed_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
};

}  // namespace vramledger
