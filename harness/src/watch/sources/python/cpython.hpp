#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace vramledger {

// What we call of the interpreter in this process. All but the last two work without its lock.
struct cpython {
  // None if the process has no interpreter. It takes the loader's lock, so call it outside the
  // watcher.
  static std::optional<cpython> find();

  // "3.12".
  std::string version;
  const char* code_type = nullptr;

  int (*is_initialized)() = nullptr;
  const char* (*state_of_this_thread)() = nullptr;
  int (*line_at)(const void* code, int offset) = nullptr;
  int (*add_pending_call)(int (*call)(void*), void* argument) = nullptr;
  void* (*call)(void* callable, void* arguments) = nullptr;
  void (*decref)(void* object) = nullptr;
};

}  // namespace vramledger
