#include "summary/stack_naming.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/posix.hpp"
#include "data/known_libraries.hpp"
#include "support/text.hpp"

namespace vramledger {
namespace {

constexpr auto runtime_functions = spellings(
    "__cuda", "libcudart_", "cudart::", "__device_stub", "__wrapper__device_stub",
    "thrust::", "cub::", "cuda::", "std::", "__gnu_cxx::", "testing::", "vramledger::", "_start");

// A static cudart lies in the user's own file, and so does what the toolkit's headers inline.
bool is_runtime(const source_frame& frame) {
  const std::string& name = frame.function;
  const bool has_runtime_prefix = std::ranges::any_of(
      runtime_functions, [&](std::string_view prefix) { return name.starts_with(prefix); });
  const bool is_api = name.size() > 4 && name.starts_with("cuda") &&
                      std::isupper(static_cast<unsigned char>(name[4])) != 0;
  return name.empty() || has_runtime_prefix ||
         frame.file.find("/include/c++/") != std::string::npos ||
         (is_api && (frame.file.empty() || base_name(frame.file).starts_with("cuda_runtime")));
}

std::string stem_of(std::string_view library) {
  return std::string(library.substr(0, library.find(".so")));
}

std::string place_of(const source_frame& frame, std::string_view library) {
  return frame.file.empty()
             ? fmt::format("{} ({})", frame.function, library)
             : fmt::format("{} ({}:{})", frame.function, base_name(frame.file), frame.line);
}

}  // namespace

std::string_view stack_namer::library_of(const stack_frame& frame) const {
  return base_name(stacks_.texts[stacks_.modules[frame.module].path]);
}

std::vector<source_frame> stack_namer::functions_at(const stack_frame& frame) {
  if (frame.module == no_module) {
    return {{std::string(stacks_.texts[frame.function]), std::string(stacks_.texts[frame.file]),
             frame.line}};
  }
  const loaded_module& module = stacks_.modules[frame.module];
  return symbols_.look_up(stacks_.texts[module.path], module.base, frame.address);
}

stack_namer::users_line stack_namer::find_users_line(stack_id stack) {
  users_line found;
  users_line without_symbols;
  std::string innermost_library;  // of those that allocate for their callers
  std::string library_called;     // the outermost of those, which the user's line called
  for (const stack_frame& frame : stacks_.frames_of(stack)) {
    const std::string_view library = library_of(frame);
    const library_kind kind = look_up_library(library).kind;
    if (kind == library_kind::runtime || kind == library_kind::caching) {
      library_called = stem_of(library);
      if (innermost_library.empty()) innermost_library = library_called;
    }
    if (kind != library_kind::unknown) continue;
    if (without_symbols.function.empty() && !library.empty()) {
      const std::uint64_t offset = frame.address - stacks_.modules[frame.module].base;
      without_symbols = {std::string(library), fmt::format("{}+{:#x}", library, offset)};
    }
    for (const source_frame& function : functions_at(frame)) {
      if (is_runtime(function)) continue;
      const std::string place = place_of(function, library);
      // The first may be only a wrapper around the allocation, so its caller is shown too.
      if (!found.function.empty()) return {found.function, found.place + " from " + place};
      found = {function.function,
               library_called.empty() ? place : fmt::format("{} via {}", place, library_called)};
    }
  }
  if (!found.function.empty()) return found;
  if (innermost_library.empty()) return without_symbols;
  return {innermost_library, "inside " + innermost_library};
}

void stack_namer::name_group(stack_id stack, block_group& group) {
  const auto [entry, is_new] = found_.try_emplace(stack);
  if (is_new) entry->second = find_users_line(stack);
  if (group.name.empty()) group.name = stored_form_of(entry->second.function);
  if (group.name.empty())
    group.name = group.measure == gauge::pooled ? "(the pool's total)" : "(unknown caller)";
  if (group.place.empty()) group.place = stored_form_of(entry->second.place);
}

std::string stack_namer::caching_library_on(stack_id stack) const {
  for (const stack_frame& frame : stacks_.frames_of(stack)) {
    const std::string_view library = library_of(frame);
    if (look_up_library(library).kind == library_kind::caching) return std::string(library);
  }
  return "";
}

}  // namespace vramledger
