#include "common/symbols/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>

#include "common/base/posix.hpp"

namespace vramledger {

// No descriptor stays open, since this may run inside a user's process.
elf_file::elf_file(const std::filesystem::path& path, reading wanted) {
  elf_version(EV_CURRENT);
  const descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  elf_.reset(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr));
  if (wanted == reading::dwarf_too) {
    decompress_zstd();
    dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
  }
  elf_cntl(elf_.get(), ELF_C_FDREAD);
}

// libelf does this only from release 0.189, and Debian 12 has 0.188.
void elf_file::decompress_zstd() {
  constexpr std::uint32_t zstd = 2;  // ELFCOMPRESS_ZSTD
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    GElf_Chdr packing{};
    GElf_Shdr header{};
    if (gelf_getchdr(section, &packing) == nullptr || packing.ch_type != zstd) continue;
    Elf_Data& data = *elf_getdata(section, nullptr);
    const char* packed = static_cast<const char*>(data.d_buf) + sizeof packing;
    std::vector<char>& bytes = decompressed_.emplace_back(packing.ch_size);
    if (ZSTD_decompress(bytes.data(), bytes.size(), packed, data.d_size - sizeof packing) !=
        bytes.size())
      continue;
    data.d_buf = bytes.data();
    data.d_size = bytes.size();
    gelf_getshdr(section, &header)->sh_flags &= ~GElf_Xword{SHF_COMPRESSED};
    gelf_update_shdr(section, &header);
  }
}

// These are the places where GDB looks. libdwfl's own search goes on to ask the servers in
// DEBUGINFOD_URLS, which distributions set, and a test must not wait for those.
elf_file elf_file::with_debug_information(const std::filesystem::path& path,
                                          const std::filesystem::path& debug_root) {
  elf_file module(path, reading::dwarf_too);
  if (module.dwarf() != nullptr) return module;
  std::vector<std::filesystem::path> places;
  std::string digits;
  for (const unsigned char byte : module.build_id())
    digits += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  if (!digits.empty())
    places.push_back(debug_root / ".build-id" / (digits.insert(2, "/") + ".debug"));
  GElf_Word checksum = 0;
  if (const char* name = dwelf_elf_gnu_debuglink(module.elf_.get(), &checksum)) {
    std::error_code missing;
    const std::filesystem::path folder = std::filesystem::canonical(path, missing).parent_path();
    for (const auto& each : {folder, folder / ".debug", debug_root / folder.relative_path()})
      places.push_back(each / name);
  }
  for (const std::filesystem::path& place : places) {
    elf_file found(place, reading::dwarf_too);
    if (found.dwarf() == nullptr || found.build_id() != module.build_id()) continue;
    std::size_t size = 0;
    const auto* bytes = reinterpret_cast<const Bytef*>(elf_rawfile(found.elf_.get(), &size));
    if (!digits.empty() || crc32_z(0, bytes, size) == checksum) return found;
  }
  return module;
}

std::string_view elf_file::build_id() const {
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_.get(), &id);
  return size > 0 ? std::string_view(static_cast<const char*>(id), size) : "";
}

std::string_view elf_file::section(std::string_view name) const {
  std::size_t names = 0;
  elf_getshdrstrndx(elf_.get(), &names);
  for (Elf_Scn* each = nullptr; (each = elf_nextscn(elf_.get(), each)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(each, &header);
    const char* own_name = elf_strptr(elf_.get(), names, header.sh_name);
    const Elf_Data* data =
        own_name != nullptr && own_name == name ? elf_rawdata(each, nullptr) : nullptr;
    if (data != nullptr && data->d_buf != nullptr)
      return {static_cast<const char*>(data->d_buf), data->d_size};
  }
  return "";
}

std::vector<elf_file::symbol> elf_file::functions() const {
  std::vector<symbol> found;
  for (Elf_Scn* table = nullptr; (table = elf_nextscn(elf_.get(), table)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(table, &header);
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    GElf_Sym row{};
    for (int index = 0; gelf_getsym(elf_getdata(table, nullptr), index, &row) != nullptr; ++index) {
      if (GELF_ST_TYPE(row.st_info) != STT_FUNC || row.st_shndx == SHN_UNDEF || row.st_size == 0)
        continue;
      if (const char* name = elf_strptr(elf_.get(), header.sh_link, row.st_name))
        found.push_back({row.st_value, row.st_size, name});
    }
  }
  std::ranges::stable_sort(found, {}, &symbol::start);
  return found;
}

}  // namespace vramledger
