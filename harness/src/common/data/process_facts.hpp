#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "common/base/limits.hpp"
#include "common/data/blind_reason.hpp"
#include "common/known/pool_classes.hpp"
#include "common/known/pools.hpp"

// What sources report about a watched process besides its events. It lives in the ledger file, so
// it is plain data that is empty when zeroed.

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
  std::int64_t resident_threads;  // the most that it runs at once
};

// A `padding_choice` as plain data. An unused slot has an empty name.
struct padding_facts {
  fixed_text<96> name;
  std::int64_t bytes;
  std::uint8_t is_padded;
};

// What became of one of `pool_classes`. It is all 0 if no symbol of the class was found.
struct pool_class_facts {
  std::uint8_t is_hooked;
  std::uint8_t skips_inlined_copies;  // its vtable leads past them
  blind_reason fault;
};

struct process_facts {
  // Marks the figures as incomplete, so that the run cannot pass. Only the first cause is kept.
  void fail(std::string_view why_and_remedy) noexcept {
    if (failure.view().empty()) failure.set(why_and_remedy);
  }

  // Whether a known pool is switched off, so that its framework allocates directly from the driver.
  [[nodiscard]] bool is_bypassed(std::string_view pool) const {
    return (bypassed_pools & bit_of(pool)) != 0;
  }
  void set_bypassed(std::string_view pool, bool bypassed) {
    bypassed_pools = bypassed ? bypassed_pools | bit_of(pool) : bypassed_pools & ~bit_of(pool);
  }
  static unsigned bit_of(std::string_view pool) {
    return row_of_pool(pool) < known_pools.size() ? 1U << row_of_pool(pool) : 0;
  }

  [[nodiscard]] blind_reason why_blind(std::string_view pool) const {
    return row_of_pool(pool) < known_pools.size() ? blind_reasons[row_of_pool(pool)]
                                                  : blind_reason::not_known;
  }
  // Whether the facts of a file are safe to read.
  [[nodiscard]] bool is_valid() const {
    const auto has_name = [](blind_reason why) {
      return static_cast<std::size_t>(why) < names_of(why).size();
    };
    return std::ranges::all_of(blind_reasons, has_name) &&
           std::ranges::all_of(classes, has_name, &pool_class_facts::fault);
  }
  // Only the first reason is kept.
  void set_blind(std::string_view pool, blind_reason why) {
    if (row_of_pool(pool) < known_pools.size() && why_blind(pool) == blind_reason::not_known)
      blind_reasons[row_of_pool(pool)] = why;
  }

  std::int64_t pid;
  std::int64_t start_ticks;  // when the process started, in clock ticks since boot
  std::int64_t rank;         // negative outside a job
  std::int64_t ranks;        // as `job_position::size`
  std::int64_t least_ranks;  // as `job_position::least_size`
  fixed_text<256> executable;

  std::uint8_t started_driver;  // it has initialized CUDA
  std::uint8_t ended;           // its exit handlers have run
  std::uint8_t has_exit_hook;   // so `exit_status` is set unless it is killed
  std::int64_t exit_status;
  // Both are in nanoseconds since boot. `end_time` stays 0 if the process is killed.
  std::int64_t first_context_time;
  std::int64_t end_time;
  // A `delayed_reuse` as plain data: its count of chunks, and the stack of the latest such call.
  std::int64_t delayed_chunks;
  std::uint32_t delaying_stack;
  std::uint8_t runs_python;
  fixed_text<256> failure;            // set by `fail`
  fixed_text<32> blind_pool;          // a framework's pool whose blocks cannot be tracked
  fixed_text<32> unsupported_python;  // the version of a Python whose frames cannot be read
  std::uint32_t bypassed_pools;       // a bit for each of `known_pools`
  std::uint8_t blocked_profiler;      // torch.profiler got no CUDA events, since we hold CUPTI
  std::uint8_t missed_nvtx_heaps;     // it uses an unknown revision of NVTX's memory extension
  std::array<pool_class_facts, pool_classes.size()> classes;
  std::array<blind_reason, known_pools.size()> blind_reasons;  // of pools that were lost
  std::array<padding_facts, limits::paddings> paddings;

  fixed_text<96> driver;          // its version
  fixed_text<1024> runtime_file;  // its libcudart, or the program itself if it has none
  std::uint8_t loads_eagerly;     // the driver loads modules eagerly, and not lazily
  std::array<card_facts, limits::devices> cards;
};

}  // namespace vramledger
