#pragma once

#include <link.h>

#include <cstdint>
#include <optional>
#include <span>

namespace vramledger {

// A part of the program, or of a library, in this process's memory.
struct loaded_segment {
  const char* loaded_as = nullptr;  // empty for the program itself
  std::uint64_t base = 0;           // of the whole module
};

// Unlike dladdr this takes no lock that a thread holds while it runs a library's constructors.
inline std::optional<loaded_segment> segment_at(std::uint64_t address) {
  struct segment_search {
    std::uint64_t address = 0;
    std::optional<loaded_segment> found;
  } search{address, std::nullopt};
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* data) {
        auto& [wanted, found] = *static_cast<segment_search*>(data);
        for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          const std::uint64_t start = module->dlpi_addr + segment.p_vaddr;
          if (segment.p_type != PT_LOAD || wanted - start >= segment.p_memsz) continue;
          found = {module->dlpi_name, module->dlpi_addr};
          return 1;
        }
        return 0;
      },
      &search);
  return search.found;
}

}  // namespace vramledger
