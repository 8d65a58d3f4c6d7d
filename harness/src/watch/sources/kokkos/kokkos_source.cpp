// A tool for Kokkos, which names each block after its View and makes a range of each region.
//
// Kokkos loads only the first of KOKKOS_TOOLS_LIBS, and leaves it to that to call the next. It also
// acts on which callbacks a tool has: it fences around kernels, and tunes. So each callback that we
// don't need ourselves is the next tool's very own, or is missing if that has none.

#include <algorithm>
#include <cstdio>

#include "common/base/posix.hpp"
#include "common/contract/watch_settings.hpp"
#include "common/known/libraries.hpp"
#include "watch/core/intake.hpp"

namespace vramledger {
namespace {

// NVTX's domains are addresses, and 1 is the library's.
constexpr std::uint64_t kokkos_domain = 2;

struct space_handle {
  fixed_text<64> name;
};

struct tool_settings {
  bool requires_global_fencing;
};

struct listed_tool {
  std::string file;
  int place = 0;  // from 0; a tool that calls the next one finds that by its own place
};

// The tool after us in the list. A shell script may have put others before us, which then call us.
// If we are listed twice the last place counts, since from the first we could come to call
// ourselves.
listed_tool next_tool() {
  listed_tool next;
  bool follows_us = false;
  int place = 0;
  for (std::string_view rest = environment(kokkos_tools_variable); !rest.empty();) {
    const std::string_view file = rest.substr(0, rest.find(';'));
    rest.remove_prefix(std::min(file.size() + 1, rest.size()));
    if (file.empty()) continue;
    const bool is_us = base_name(file) == watcher_file_name;
    if (is_us) {
      next = {};
    } else if (follows_us) {
      next = {std::string(file), place};
    }
    follows_us = is_us;
    ++place;
  }
  return next;
}

// Null if there is no such tool, or it has no such callback.
template <class Function = void()>
Function* next_tools(const char* callback) noexcept try {
  const std::string file = next_tool().file;
  void* tool = file.empty() ? nullptr : dlopen(file.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  Function* function = nullptr;
  if (tool != nullptr) bind_symbol(tool, callback, function);
  return function;
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace
}  // namespace vramledger

using namespace vramledger;

// Clang does not take a static function as the resolver.
#define VRAMLEDGER_NEXT_TOOLS(callback) \
  void (*find_##callback())() {         \
    return next_tools(#callback);       \
  }                                     \
  void callback() __attribute__((ifunc("find_" #callback)))

#pragma GCC visibility push(default)
extern "C" {

void kokkosp_init_library(int, std::uint64_t version, std::uint32_t count, void* devices) {
  if (auto* next = next_tools<decltype(kokkosp_init_library)>(__func__))
    return next(next_tool().place, version, count, devices);
  // Kokkos would have said this.
  if (const std::string file = next_tool().file;
      !file.empty() && dlopen(file.c_str(), RTLD_LAZY | RTLD_GLOBAL) == nullptr)
    std::fprintf(stderr, "vramledger: the Kokkos tool cannot be loaded: %s\n", dlerror());
}

void kokkosp_request_tool_settings(std::uint32_t count, tool_settings* settings) {
  if (auto* next = next_tools<decltype(kokkosp_request_tool_settings)>(__func__))
    return next(count, settings);
  if (next_tool().file.empty()) settings->requires_global_fencing = false;
}

void kokkosp_allocate_data(space_handle space, const char* label, const void* pointer,
                           std::uint64_t bytes) {
  if (space.name.view() != "Host" && label != nullptr) {
    with_intake([&](intake& in) {
      in.emit(events::label{reinterpret_cast<std::uint64_t>(pointer), label});
    });
  }
  static auto* const next = next_tools<decltype(kokkosp_allocate_data)>(__func__);
  if (next != nullptr) next(space, label, pointer, bytes);
}

void kokkosp_push_profile_region(const char* name) {
  with_intake([&](intake& in) {
    const std::string_view text = name != nullptr ? name : "";
    in.emit(events::range_begin{
        .name = text, .domain = kokkos_domain, .belongs_to_library = text.starts_with("Kokkos")});
  });
  static auto* const next = next_tools<decltype(kokkosp_push_profile_region)>(__func__);
  if (next != nullptr) next(name);
}

void kokkosp_pop_profile_region() {
  static auto* const next = next_tools(__func__);
  if (next != nullptr) next();
  with_intake([](intake& in) { in.emit(events::range_end{kokkos_domain}); });
}

VRAMLEDGER_NEXT_TOOLS(kokkosp_finalize_library);
VRAMLEDGER_NEXT_TOOLS(kokkosp_parse_args);
VRAMLEDGER_NEXT_TOOLS(kokkosp_print_help);
VRAMLEDGER_NEXT_TOOLS(kokkosp_provide_tool_programming_interface);
VRAMLEDGER_NEXT_TOOLS(kokkosp_declare_metadata);
VRAMLEDGER_NEXT_TOOLS(kokkosp_profile_event);
VRAMLEDGER_NEXT_TOOLS(kokkosp_deallocate_data);
VRAMLEDGER_NEXT_TOOLS(kokkosp_begin_parallel_for);
VRAMLEDGER_NEXT_TOOLS(kokkosp_end_parallel_for);
VRAMLEDGER_NEXT_TOOLS(kokkosp_begin_parallel_reduce);
VRAMLEDGER_NEXT_TOOLS(kokkosp_end_parallel_reduce);
VRAMLEDGER_NEXT_TOOLS(kokkosp_begin_parallel_scan);
VRAMLEDGER_NEXT_TOOLS(kokkosp_end_parallel_scan);
VRAMLEDGER_NEXT_TOOLS(kokkosp_begin_deep_copy);
VRAMLEDGER_NEXT_TOOLS(kokkosp_end_deep_copy);
VRAMLEDGER_NEXT_TOOLS(kokkosp_begin_fence);
VRAMLEDGER_NEXT_TOOLS(kokkosp_end_fence);
VRAMLEDGER_NEXT_TOOLS(kokkosp_dual_view_sync);
VRAMLEDGER_NEXT_TOOLS(kokkosp_dual_view_modify);
VRAMLEDGER_NEXT_TOOLS(kokkosp_create_profile_section);
VRAMLEDGER_NEXT_TOOLS(kokkosp_start_profile_section);
VRAMLEDGER_NEXT_TOOLS(kokkosp_stop_profile_section);
VRAMLEDGER_NEXT_TOOLS(kokkosp_destroy_profile_section);
VRAMLEDGER_NEXT_TOOLS(kokkosp_declare_input_type);
VRAMLEDGER_NEXT_TOOLS(kokkosp_declare_output_type);
VRAMLEDGER_NEXT_TOOLS(kokkosp_declare_optimization_goal);
VRAMLEDGER_NEXT_TOOLS(kokkosp_request_values);
VRAMLEDGER_NEXT_TOOLS(kokkosp_begin_context);
VRAMLEDGER_NEXT_TOOLS(kokkosp_end_context);
}
#pragma GCC visibility pop
