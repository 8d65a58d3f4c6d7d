#pragma once

#include <link.h>

#include <vector>

#include "common/base/limits.hpp"

namespace vramledger {

// The program and its libraries, in the order in which they were loaded.
inline std::vector<dl_phdr_info> loaded_modules() {
  // No exception may pass through the loader, so the callback must not allocate.
  std::vector<dl_phdr_info> modules;
  modules.reserve(limits::modules);
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* found) {
        auto& all = *static_cast<std::vector<dl_phdr_info>*>(found);
        if (all.size() < all.capacity())
          all.push_back({.dlpi_addr = module->dlpi_addr,
                         .dlpi_name = module->dlpi_name,
                         .dlpi_phdr = module->dlpi_phdr,
                         .dlpi_phnum = module->dlpi_phnum});
        return 0;
      },
      &modules);
  return modules;
}

// Rises with each library that is loaded, so it is a cheap test of whether the list has grown.
inline std::uint64_t modules_ever_loaded() {
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* first, std::size_t, void* found) {
        *static_cast<std::uint64_t*>(found) = first->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

}  // namespace vramledger
