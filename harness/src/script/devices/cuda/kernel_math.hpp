#pragma once

#include <cstdint>

// What the kernels compute, shared with the host that checks them. They work on 32-bit words with
// wrapping arithmetic, whatever an array's type: any bytes are valid input, and results are exact.

#ifdef __CUDACC__
#define VRAMLEDGER_EVERYWHERE __host__ __device__
#else
#define VRAMLEDGER_EVERYWHERE
#endif

namespace vramledger::kernel_math {

using word = std::uint32_t;

inline constexpr unsigned block_threads = 256;
inline constexpr unsigned words_per_thread = 4;

VRAMLEDGER_EVERYWHERE inline word fill(std::uint64_t index, word seed) {
  return (static_cast<word>(index) + seed) * 2654435761U;
}

VRAMLEDGER_EVERYWHERE inline word triad(word first, word second) {
  return first + 3 * second;
}

// The odd sum of weights keeps repeated sweeps from fading to zero.
VRAMLEDGER_EVERYWHERE inline word stencil(word left, word middle, word right) {
  return left + 3 * middle + right;
}

}  // namespace vramledger::kernel_math
