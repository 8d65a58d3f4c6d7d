#include "script/language/markers.hpp"

#include "common/base/nvtx.hpp"

namespace vramledger {

profiler_range::profiler_range(bool enabled, const std::string& name, std::uint32_t color)
    : enabled_(enabled) {
  if (enabled_) nvtx_push(name.c_str(), color);
}

profiler_range::~profiler_range() {
  if (enabled_) nvtx_pop();
}

}  // namespace vramledger
