#pragma once

#include <cstdint>
#include <string>

namespace vramledger {

// An NVTX range for as long as it lives, if `enabled` and if the build has the toolkit.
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
