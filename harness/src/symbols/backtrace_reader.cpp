#include "symbols/backtrace_reader.hpp"

#include <backtrace.h>
#include <link.h>
#include <unistd.h>

#include "symbols/module_listing.hpp"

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

void name_function(source_frame& frame, const char* symbol) {
  frame.set_symbol(symbol != nullptr ? symbol : "");
}

}  // namespace

const bool backtrace_reader::is_built_in = true;

std::vector<source_frame> backtrace_reader::frames_at(const std::string& module_path,
                                                      std::uint64_t module_base,
                                                      std::uint64_t address) {
  const auto [entry, is_new] = states_.try_emplace(module_path, nullptr);
  if (whose_ == symbols_of::ended_process) {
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
  if (entry->second == nullptr) return frames;
  lists_only_the_program = whose_ == symbols_of::ended_process;
  backtrace_pcinfo(
      entry->second, address,
      [](void* found, std::uintptr_t, const char* file, int line, const char* function) {
        source_frame frame{.file = file != nullptr ? file : "", .line = line};
        name_function(frame, function);
        static_cast<std::vector<source_frame>*>(found)->push_back(std::move(frame));
        return 0;
      },
      ignore_error, &frames);
  lists_only_the_program = false;
  if (frames.empty()) frames.emplace_back();
  if (!frames.back().function.empty()) return frames;
  backtrace_syminfo(
      entry->second, address,
      [](void* frame, std::uintptr_t, const char* symbol, std::uintptr_t, std::uintptr_t) {
        name_function(*static_cast<source_frame*>(frame), symbol);
      },
      ignore_error, &frames.back());
  return frames;
}

}  // namespace vramledger
