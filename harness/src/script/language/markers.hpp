#pragma once

#include <cstdint>
#include <string>

namespace vramledger {

// Keeps an NVTX range open until it is destroyed, if `enabled` and if the build has the toolkit.
class profiler_range {
 public:
  profiler_range(bool enabled, const std::string& name, std::uint32_t color);
  profiler_range(const profiler_range&) = delete;
  profiler_range& operator=(const profiler_range&) = delete;
  ~profiler_range();

 private:
  bool enabled_;
};

}  // namespace vramledger
