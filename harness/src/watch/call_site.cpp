#include "watch/call_site.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace vramledger {
namespace {

// These allocate for their callers, so the place to look is further out.
constexpr auto vendor_libraries = spellings(
    "libcublas", "libcufft", "libcusolver", "libcusparse", "libcurand", "libcudnn", "libcutensor",
    "libnccl", "libnvshmem", "libgomp", "libomp", "libacc", "libnvomp", "libnvf", "libcudafor",
    "libcudadevice", "libtorch", "libc10", "libmpi", "libucp", "libuct");
constexpr auto system_libraries =
    spellings("libcudart", "libc.so", "libstdc++", "libgfortran", "libpthread", "ld-linux",
              "libpython", "python", "_ctypes", "libffi", "libvramledger", "libgtest");
constexpr auto runtime_functions = spellings(
    "__cuda", "libcudart_", "cudart::", "__device_stub", "__wrapper__device_stub",
    "thrust::", "cub::", "cuda::", "std::", "__gnu_cxx::", "testing::", "vramledger::", "_start");

bool starts_with_any(std::string_view text, const auto& prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return text.starts_with(prefix); });
}

// A static cudart lies in the user's own file, and so does what the toolkit's headers inline.
bool is_runtime(const source_frame& frame) {
  const std::string& name = frame.function;
  const bool is_api = name.size() > 4 && name.starts_with("cuda") &&
                      std::isupper(static_cast<unsigned char>(name[4])) != 0;
  return name.empty() || starts_with_any(name, runtime_functions) ||
         frame.file.find("/include/c++/") != std::string::npos ||
         (is_api && (frame.file.empty() || base_name(frame.file).starts_with("cuda_runtime")));
}

std::string stem_of(std::string_view library) {
  return std::string(library.substr(0, library.find(".so")));
}

std::size_t size_of(const call_stack& stack) {
  return std::min<std::size_t>(stack.size, call_stack::depth);
}

const loaded_module& module_at(const process_record& process, const call_stack& stack,
                               std::size_t level) {
  return process.modules[stack.modules[level] % process_record::most_modules];
}

}  // namespace

call_site describe_call_site(const process_record& process, account_id site, symbolizer& symbols) {
  const call_stack& stack = process.stacks[site];
  call_site found;
  call_site without_symbols;
  std::string through;
  std::string innermost_vendor;
  for (std::size_t level = 0; level < size_of(stack); ++level) {
    const loaded_module& module = module_at(process, stack, level);
    const std::string_view library = base_name(module.path.view());
    if (starts_with_any(library, vendor_libraries)) {
      if (found.name.empty()) through = stem_of(library);
      if (innermost_vendor.empty()) innermost_vendor = through;
      continue;
    }
    if (library.empty() || starts_with_any(library, system_libraries)) continue;
    if (without_symbols.name.empty()) {
      without_symbols = {std::string(library),
                         fmt::format("{}+{:#x}", library, stack.addresses[level] - module.base)};
    }
    for (const source_frame& frame : symbols.look_up(module, stack.addresses[level])) {
      if (is_runtime(frame)) continue;
      const std::string place = frame.file.empty() ? fmt::format("{} ({})", frame.function, library)
                                                   : fmt::format("{} ({}:{})", frame.function,
                                                                 base_name(frame.file), frame.line);
      // The first may be only a wrapper around the allocation, so its caller is shown too.
      if (!found.name.empty()) return {found.name, found.place + " from " + place};
      found = {frame.function, through.empty() ? place : fmt::format("{} via {}", place, through)};
    }
  }
  if (!found.name.empty()) return found;
  return through.empty() ? without_symbols
                         : call_site{innermost_vendor, "inside " + innermost_vendor};
}

void name_group(block_group& group, const call_site& site) {
  if (group.name.empty()) group.name = site.name;
  if (group.name.empty())
    group.name = group.measure == gauge::pooled ? "(the pool's total)" : "(unknown caller)";
  group.place = site.place;
}

std::vector<std::string> libraries_of(const process_record& process, account_id site) {
  std::vector<std::string> libraries;
  const call_stack& stack = process.stacks[site];
  for (std::size_t level = 0; level < size_of(stack); ++level) {
    libraries.emplace_back(base_name(module_at(process, stack, level).path.view()));
  }
  return libraries;
}

}  // namespace vramledger
