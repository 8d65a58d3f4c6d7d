#pragma once

#include <cstdint>

#include "catalog/table.hpp"
#include "ledger/step_clock.hpp"

// Which kernel marks the step is known only when the run is over. So the ledger cuts the run into
// buckets as it goes, keeps each account's lowest level in each, and here keeps how far each kernel
// had got at each cut. Plain data, empty when zeroed.

namespace vramledger {

// Time is counted in calls: launches and allocations.
struct kernel_row {
  [[nodiscard]] double mean_gap() const {
    return launches < 2 ? 0
                        : (static_cast<double>(last) - static_cast<double>(first)) /
                              static_cast<double>(launches - 1);
  }

  std::int64_t launches;
  std::int64_t first;
  std::int64_t last;
  double squared_gaps;  // summed
  // The gaps in which some call stack allocated for the first time, and the newest stack so far.
  std::int64_t novel_gaps;
  std::uint32_t newest_stack;
  text_id name;
  std::uint32_t symbols_row;  // of a variant: the row that counts all kernels of its symbol
  bucket_levels launches_by;  // the end of each bucket
};

using kernel_id = std::uint32_t;

struct launch_history {
  // The first rows are no kernels of their own.
  static constexpr kernel_id all_calls = 0;
  static constexpr kernel_id named_kernels = 1;  // all that match the user's glob
  static constexpr kernel_id frameworks_steps = 2;
  static constexpr kernel_id first_kernel = 3;

  // A warm-up of a quarter, and the three shortest windows.
  static constexpr std::int64_t fewest_steps = 8;

  [[nodiscard]] std::int64_t calls() const { return kernels[all_calls].launches; }

  [[nodiscard]] bool has_frameworks_steps() const {
    return kernels[frameworks_steps].launches >= fewest_steps;
  }

  std::uint8_t is_kept;  // and so the buckets are cut by launches, and not by steps
  kernel_id likeliest;   // to be the step's so far. While it runs, its launches cut the buckets.
  table<kernel_row, limits::kernels> kernels;
  text_pool names;
};

// Of so many launches, every nth ends a bucket.
constexpr std::int64_t stride_for(std::int64_t launches) {
  constexpr std::int64_t most_cuts = 112;
  std::int64_t stride = 1;
  while (launches > stride * most_cuts) stride *= 2;
  return stride;
}

}  // namespace vramledger
