// A user's own tool for Kokkos. It says what it hears.

#include <array>
#include <cstdint>
#include <cstdio>

extern "C" {

void kokkosp_init_library(int place, std::uint64_t, std::uint32_t, void*) {
  std::printf("tool: number %d\n", place);
}

void kokkosp_allocate_data(std::array<char, 64> space, const char* label, const void*,
                           std::uint64_t) {
  std::printf("tool: %s in %s\n", label, space.data());
}

void kokkosp_push_profile_region(const char* name) {
  std::printf("tool: region %s\n", name);
}

void kokkosp_begin_parallel_for(const char* name, std::uint32_t, std::uint64_t*) {
  std::printf("tool: kernel %s\n", name);
}
}
