#pragma once

// C++17 conveniences over the C interface.

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scope.h"
#include "vramledger.h"

namespace vramledger {
inline namespace v1 {

// These three open a range, a region or a step, and end it in their destructor.
class range {
 public:
  explicit range(const char* name) { vramledger_range_begin(name); }
  explicit range(const std::string& name) : range(name.c_str()) {}
  range(const range&) = delete;
  range& operator=(const range&) = delete;
  ~range() { vramledger_range_end(); }
};

class region {
 public:
  explicit region(int id) : id_(id) { vramledger_region_begin(id); }
  region(const region&) = delete;
  region& operator=(const region&) = delete;
  ~region() { vramledger_region_end(id_); }

 private:
  int id_;
};

class step {
 public:
  step() { vramledger_step_begin(); }
  step(const step&) = delete;
  step& operator=(const step&) = delete;
  ~step() { vramledger_step_end(); }
};

// Fastest first; empty with no GPU.
inline std::vector<vramledger_device> devices() {
  std::vector<vramledger_device> found;
  int count = 0;
  vramledger_device_count(&count);
  for (int index = 0; index < count; ++index) vramledger_device_get(index, &found.emplace_back());
  return found;
}

inline std::optional<vramledger_device> choose_device(const char* gpus = nullptr) {
  vramledger_device chosen{};
  if (vramledger_device_choose(gpus, &chosen) != VRAMLEDGER_OK) return std::nullopt;
  return chosen;
}

using memory_scope = std::unique_ptr<vramledger_scope, void (*)(vramledger_scope*)>;

inline memory_scope open_scope(bool find_lines = true) {
  return {vramledger_scope_open(find_lines ? 1 : 0), vramledger_scope_close};
}

namespace detail {

inline bool is_set(const char* variable) {
  const char* setting = std::getenv(variable);
  return setting != nullptr && setting == std::string("1");
}

inline const char* baselines_folder() {
  const char* folder = std::getenv("VRAMLEDGER_BASELINES");
  return folder != nullptr ? folder : "baselines";
}

}  // namespace detail

}  // namespace v1
}  // namespace vramledger
