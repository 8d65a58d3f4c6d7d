#pragma once

#include "common/base/posix.hpp"
#include "shared_layout.hpp"

// Loads vramledger's own shared libraries, each of which exports one table of functions.

namespace vramledger {

// Null if the file is missing or is no such module.
template <class Api>
const Api* load_module(const char* file) noexcept {
  void* module = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  const Api* (*get)() = nullptr;
  return module != nullptr && bind_symbol(module, Api::symbol, get) ? get() : nullptr;
}

inline bool is_of_this_release(const auto* api) {
  return api != nullptr && api->signature == shared_layout_signature;
}

}  // namespace vramledger
