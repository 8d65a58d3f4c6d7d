#pragma once

#include <array>
#include <cstdint>

namespace vramledger {

inline constexpr std::uint32_t opaque = 0xff000000U;

// ARGB, ordered so that neighbours differ clearly in a profiler's timeline.
constexpr std::uint32_t palette_color(std::uint64_t index) {
  constexpr std::array<std::uint32_t, 19> palette{0x2f7ed8, 0xe8833a, 0x3fa45b, 0xd6454d, 0x8f6bc9,
                                                  0x9c6644, 0xe377b8, 0x7d8790, 0xb5b82e, 0x22b5c4,
                                                  0x1b4f8f, 0xf2c14e, 0x1f6f4a, 0x942538, 0xb9a3ec,
                                                  0xd9b38c, 0x86c5f4, 0x9bdc8c, 0xf7a1a1};
  return opaque | palette[index % palette.size()];
}

}  // namespace vramledger
