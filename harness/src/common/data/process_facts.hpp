#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "common/base/limits.hpp"
#include "common/known/pools.hpp"

// What sources tell of a watched process besides its events. Plain data, empty when zeroed.

namespace vramledger {

template <std::size_t Size>
struct fixed_text {
  void set(std::string_view text) {
    bytes.fill(0);
    text.copy(bytes.data(), Size - 1);
  }
  [[nodiscard]] std::string_view view() const {
    return {bytes.data(), strnlen(bytes.data(), Size)};
  }

  std::array<char, Size> bytes;
};

struct card_facts {
  fixed_text<128> name;
  fixed_text<64> uuid;
  std::int64_t capacity;
};

// A `padding_choice`. The name is empty if the place is free.
struct padding_facts {
  fixed_text<96> name;
  std::int64_t bytes;
  std::uint8_t is_padded;
};

struct process_facts {
  // Marks the figures as not whole, so that the run cannot pass. The first cause stays.
  void fail(std::string_view why_and_remedy) noexcept {
    if (failure.view().empty()) failure.set(why_and_remedy);
  }

  // Whether a known pool is out of use, so that its framework's blocks are the driver's own.
  [[nodiscard]] bool is_bypassed(std::string_view pool) const {
    return (bypassed_pools & bit_of(pool)) != 0;
  }
  void set_bypassed(std::string_view pool, bool is_so) {
    bypassed_pools = is_so ? bypassed_pools | bit_of(pool) : bypassed_pools & ~bit_of(pool);
  }
  static unsigned bit_of(std::string_view pool) {
    const auto* known = std::ranges::find(known_pools, pool, &known_pool::name);
    return known != known_pools.end() ? 1U << (known - known_pools.begin()) : 0;
  }

  std::int64_t pid;
  std::int64_t start_ticks;
  std::int64_t rank;  // negative outside a job
  std::int64_t ranks;
  std::int64_t least_ranks;
  fixed_text<256> executable;

  std::uint8_t started_driver;
  std::uint8_t ended;  // by its exit handlers
  std::uint8_t has_exit_hook;
  std::int64_t exit_status;
  // In nanoseconds since the machine started. A process that was killed has no end.
  std::int64_t first_context_time;
  std::int64_t end_time;
  // Of the pools' chunks that came right after a call which delays reuse, and the latest such call.
  std::int64_t delayed_chunks;
  std::uint32_t delaying_stack;
  std::uint8_t runs_python;
  fixed_text<256> failure;
  fixed_text<32> pooling_runtime;
  fixed_text<32> blind_pool;     // a framework's, which has taken memory that we cannot see into
  fixed_text<32> unread_python;  // the version of an interpreter whose frames we cannot read
  std::uint32_t bypassed_pools;
  std::uint8_t kept_profiler_out;
  std::uint8_t missed_nvtx_heaps;
  std::array<padding_facts, limits::paddings> paddings;

  fixed_text<96> driver;
  fixed_text<1024> runtime_file;  // its libcudart, or the program itself if it has none
  std::uint8_t loads_eagerly;
  std::array<card_facts, limits::devices> cards;
};

}  // namespace vramledger
