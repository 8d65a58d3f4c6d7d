#pragma once

#include <vector>

#include "ledger/clock_state.hpp"

// Finds a program's loops from how often and how regularly its kernels are launched.

namespace vramledger {

// Kernels that run equally often, over the same period.
struct kernel_loop {
  std::vector<kernel_id> kernels;  // in the order of their first launch
  std::int64_t iterations = 0;
  std::int64_t first = 0;  // the time of its first launch, in calls
  std::int64_t last = 0;   // and of its last
  double votes = 0;        // each kernel adds up to 1, the more the more evenly it is launched
};

// Some rules need the whole run: until it is over, any loop seems to lie inside the current one.
enum class run_state : std::uint8_t { going_on, over };

// The loops of at least `fewest_iterations`, the likeliest to be the program's step first.
std::vector<kernel_loop> find_loops(const clock_state& clock, std::int64_t fewest_iterations,
                                    run_state run = run_state::over);

}  // namespace vramledger
