#pragma once

#include <cstdint>

#include "ledger/catalog/table.hpp"

// Which loop is the step may be known only when the run is over. So the ledger cuts the run into
// buckets of time as it goes, and keeps each account's lowest level in each bucket. These tables
// say how often each kernel had run at each cut, so that any loop's iterations can be matched with
// buckets afterwards. They are plain data, and empty when zeroed.

namespace vramledger {

inline constexpr std::uint32_t most_buckets = 192;

using bucket_levels = std::array<std::int64_t, most_buckets>;
using kernel_id = std::uint32_t;

// The launches of one kernel, or one of the counters that `clock_state` lists first. Time is
// counted in calls: launches, allocations and the ends of marked steps. A "gap" is the time between
// two launches of the kernel.
struct kernel_row {
  [[nodiscard]] double mean_gap() const {
    return launches < 2 ? 0
                        : (static_cast<double>(last) - static_cast<double>(first)) /
                              static_cast<double>(launches - 1);
  }

  std::int64_t launches;
  std::int64_t next_cut;  // the value of `launches` at which to end the bucket
  std::int64_t first;     // the time of its first launch
  std::int64_t last;      // and of its latest
  double squared_gaps;    // the sum, for the variance of the gaps
  // How many gaps saw a call stack's first allocation. `newest_stack` is as of the latest launch.
  std::int64_t gaps_with_new_stack;
  std::uint32_t newest_stack;
  text_id name;
  kernel_id symbol_row;       // of a variant: the row that counts all kernels of its symbol
  kernel_id follows;          // the kernel that ran just before its latest launch
  bucket_levels launches_by;  // `launches` at the end of each closed bucket
};

struct clock_state {
  // The first rows of `kernels` are counters, and not kernels.
  static constexpr kernel_id all_calls = 0;
  static constexpr kernel_id marked_steps = 1;     // by a range, the library or a script
  static constexpr kernel_id named_kernels = 2;    // the launches that match --step-kernel
  static constexpr kernel_id framework_steps = 3;  // an optimizer's steps
  static constexpr kernel_id first_kernel = 4;

  // A warm-up of 2 steps, which is a quarter, and three windows of 2.
  static constexpr std::int64_t fewest_steps = 8;

  [[nodiscard]] std::int64_t calls() const { return kernels[all_calls].launches; }
  [[nodiscard]] bool has_marks() const { return kernels[marked_steps].launches > 0; }
  [[nodiscard]] bool has_framework_steps() const {
    return kernels[framework_steps].launches >= fewest_steps;
  }
  // The program's own marks, or else its framework's.
  [[nodiscard]] const kernel_row& marks() const {
    return kernels[has_marks() ? marked_steps : framework_steps];
  }

  // A row's count at the end of a bucket. For the open bucket, that is now.
  [[nodiscard]] std::int64_t count_by(kernel_id row, std::uint32_t bucket) const {
    return bucket == current ? kernels[row].launches : kernels[row].launches_by[bucket];
  }
  [[nodiscard]] std::int64_t count_before(kernel_id row, std::uint32_t bucket) const {
    return bucket == 0 ? 0 : kernels[row].launches_by[bucket - 1];
  }
  // If so, the bucket's lows are taken at the ends of steps only. Otherwise every moment counts.
  [[nodiscard]] bool has_step_end(std::uint32_t bucket) const {
    return count_by(marked_steps, bucket) > count_before(marked_steps, bucket);
  }

  std::int64_t planned_steps;  // of a script; otherwise 0
  std::int64_t given_warmup;   // negative when not given
  std::int64_t load_began;     // the time of a server's first call under load; otherwise 0
  std::uint32_t current;       // the open bucket
  kernel_id likeliest_step;    // the kernel that looks most like the step so far
  std::uint8_t counts_launches;
  std::uint8_t has_missed_launches;  // launch callbacks were off at times, so counts may be low
  std::uint8_t has_replayed_steps;   // some of the framework's steps ran in a graph
  fixed_table<kernel_row, limits::kernels> kernels;
  text_table names;
};

}  // namespace vramledger
