#include "stand_in/frameworks/torch.hpp"

namespace {
std::int64_t reported = 0;
}

void c10::reportMemoryUsageToProfiler(void*, std::int64_t change, std::size_t, std::size_t,
                                      Device) {
  reported += change;
}

void c10::reportMemoryUsageToProfiler(void*, std::int64_t change, Device) {
  reported += change;
}

void c10::reportOutOfMemoryToProfiler(std::int64_t, std::size_t, std::size_t, Device) {}

std::int64_t torch_reported() {
  return reported;
}
