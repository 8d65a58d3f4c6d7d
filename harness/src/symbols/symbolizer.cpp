#include "symbols/symbolizer.hpp"

#include <backtrace.h>
#include <cxxabi.h>
#include <link.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

namespace vramledger {
namespace {

// A frame without symbols is reported as such.
void ignore_error(void*, const char*, int) {}

dl_phdr_info main_program() {
  dl_phdr_info found{};
  dl_iterate_phdr(
      [](dl_phdr_info* first, std::size_t, void* result) {
        *static_cast<dl_phdr_info*>(result) = *first;
        return 1;
      },
      &found);
  return found;
}

std::string readable(const char* symbol) {
  if (symbol == nullptr) return "";
  const std::string_view name = symbol;
  // gfortran spells a module's procedure __module_MOD_name.
  if (const auto at = name.find("_MOD_"); name.starts_with("__") && at != std::string_view::npos)
    return std::string(name.substr(at + 5));
  if (!name.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  return demangled ? short_function_name(demangled.get()) : symbol;
}

}  // namespace

std::string short_function_name(std::string_view demangled) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (std::size_t at = 0; at < demangled.size(); ++at) {
    const char letter = demangled[at];
    if (demangled.substr(at).starts_with(anonymous)) {
      at += anonymous.size() - 1;
    } else if (depth == 0 && name.ends_with("operator")) {
      return name + std::string(demangled.substr(at, demangled.find('(', at + 1) - at));
    } else if (letter == '<' || letter == '(' || letter == '[') {
      ++depth;
    } else if (letter == '>' || letter == ')' || letter == ']') {
      --depth;
    } else if (depth == 0 && letter == ' ') {
      if (at > 0 && demangled[at - 1] == ')') break;  // qualifiers follow
      name.clear();                                   // that was the return type
    } else if (depth == 0) {
      name += letter;
    }
  }
  return name;
}

std::vector<source_frame> symbolizer::look_up(std::string_view module_path,
                                              std::uint64_t module_base, std::uint64_t address) {
  const auto [entry, is_new] = states_.try_emplace(std::string(module_path), nullptr);
  if (whose_ == of::ended_process) {
    if (is_new && access(entry->first.c_str(), R_OK) == 0)
      entry->second = backtrace_create_state(entry->first.c_str(), 0, ignore_error, nullptr);
    // libbacktrace takes the file for our own executable, and places it where that is.
    if (module_base != 0) address += main_program().dlpi_addr - module_base;
  } else if (is_new) {
    // A state knows the libraries that were loaded at its first use.
    if (modules_at_newest_ != main_program().dlpi_adds)
      newest_ = backtrace_create_state(nullptr, 0, ignore_error, nullptr);
    modules_at_newest_ = main_program().dlpi_adds;
    entry->second = newest_;
  }

  std::vector<source_frame> frames;
  if (entry->second == nullptr) return {source_frame{}};
  backtrace_pcinfo(
      entry->second, address,
      [](void* found, std::uintptr_t, const char* file, int line, const char* function) {
        static_cast<std::vector<source_frame>*>(found)->push_back(
            {readable(function), file != nullptr ? file : "", line});
        return 0;
      },
      ignore_error, &frames);
  if (frames.empty()) frames.emplace_back();
  if (!frames.back().function.empty()) return frames;
  backtrace_syminfo(
      entry->second, address,
      [](void* frame, std::uintptr_t, const char* symbol, std::uintptr_t, std::uintptr_t) {
        static_cast<source_frame*>(frame)->function = readable(symbol);
      },
      ignore_error, &frames.back());
  return frames;
}

}  // namespace vramledger
