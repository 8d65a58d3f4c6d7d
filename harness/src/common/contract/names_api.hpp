#pragma once

#include <span>

#include "shared_layout.hpp"

namespace vramledger {

struct stack_frame;
struct stack_table;

inline constexpr const char* names_file_name = "libvramledger_names.so";

// What the watcher asks of the module that knows functions' names.
struct names_api {
  static constexpr const char* symbol = "vramledger_names_api";
  using visitor = void (*)(const char* function, const char* file, int line, void* user);

  std::uint64_t signature = shared_layout_signature;
  // Visits each function on a stack with its line, inlined ones and those that tail calls left too.
  // False if the host's memory ran out.
  bool (*list_functions)(const stack_table& stacks, std::span<const stack_frame> frames,
                         visitor visit, void* user) noexcept;
};

}  // namespace vramledger
