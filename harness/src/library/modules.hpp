#pragma once

#include <string>

#include "base/posix.hpp"
#include "shared_layout.hpp"

// The modules that libvramledger loads when it needs them.
namespace vramledger {

// The path of a file in the folder from which libvramledger was loaded.
std::string file_beside_library(const char* name);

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

inline std::string say_missing(const char* name) {
  return std::string(name) + " of this release is not beside libvramledger";
}

}  // namespace vramledger
