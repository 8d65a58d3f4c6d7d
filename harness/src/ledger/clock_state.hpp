#pragma once

#include <cstdint>

#include "ledger/catalog/table.hpp"

// Which loop is the step may be known only when the run is over. So the ledger cuts the run into
// buckets as it goes, keeps each account's lowest level in each, and here keeps how far each loop
// had got at each cut. Plain data, empty when zeroed.

namespace vramledger {

inline constexpr std::uint32_t most_buckets = 192;

using bucket_levels = std::array<std::int64_t, most_buckets>;
using kernel_id = std::uint32_t;

// Time is counted in calls: launches, allocations and the ends of marked steps.
struct kernel_row {
  [[nodiscard]] double mean_gap() const {
    return launches < 2 ? 0
                        : (static_cast<double>(last) - static_cast<double>(first)) /
                              static_cast<double>(launches - 1);
  }

  std::int64_t launches;
  std::int64_t next_cut;  // the launch that ends a bucket
  std::int64_t first;
  std::int64_t last;
  double squared_gaps;  // summed
  // The gaps in which some call stack allocated for the first time, and the newest stack so far.
  std::int64_t novel_gaps;
  std::uint32_t newest_stack;
  text_id name;
  kernel_id symbols_row;      // of a variant: the row that counts all kernels of its symbol
  kernel_id follows;          // the kernel that ran just before its latest launch
  bucket_levels launches_by;  // the end of each closed bucket
};

struct clock_state {
  // The first rows are no kernels of their own.
  static constexpr kernel_id all_calls = 0;
  static constexpr kernel_id marked_steps = 1;   // by a range, the library or a script
  static constexpr kernel_id named_kernels = 2;  // all that match the user's glob
  static constexpr kernel_id frameworks_steps = 3;
  static constexpr kernel_id first_kernel = 4;

  // A warm-up of a quarter, and the three shortest windows.
  static constexpr std::int64_t fewest_steps = 8;

  [[nodiscard]] std::int64_t calls() const { return kernels[all_calls].launches; }
  [[nodiscard]] bool has_marks() const { return kernels[marked_steps].launches > 0; }
  [[nodiscard]] bool has_frameworks_steps() const {
    return kernels[frameworks_steps].launches >= fewest_steps;
  }
  // The program's own marks, or else its framework's.
  [[nodiscard]] const kernel_row& marks() const {
    return kernels[has_marks() ? marked_steps : frameworks_steps];
  }

  // How often a row had run by the end of a bucket. The open one ends now.
  [[nodiscard]] std::int64_t count_by(kernel_id row, std::uint32_t bucket) const {
    return bucket == current ? kernels[row].launches : kernels[row].launches_by[bucket];
  }
  [[nodiscard]] std::int64_t count_before(kernel_id row, std::uint32_t bucket) const {
    return bucket == 0 ? 0 : kernels[row].launches_by[bucket - 1];
  }
  // Such a bucket's lows are of the ends of its steps. Any other's are of every moment.
  [[nodiscard]] bool has_step_end(std::uint32_t bucket) const {
    return count_by(marked_steps, bucket) > count_before(marked_steps, bucket);
  }

  std::int64_t planned_steps;  // of a script; otherwise 0
  std::int64_t given_warmup;   // negative when not given
  std::uint32_t current;       // the open bucket
  kernel_id likeliest;         // to be the step's kernel so far
  std::uint8_t counts_launches;
  std::uint8_t has_been_deaf;       // so kernels may have run more often than their rows say
  std::uint8_t has_replayed_steps;  // some of the framework's steps ran in a graph
  fixed_table<kernel_row, limits::kernels> kernels;
  text_pool names;
};

}  // namespace vramledger
