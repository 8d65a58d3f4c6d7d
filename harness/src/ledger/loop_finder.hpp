#pragma once

#include <vector>

#include "ledger/clock_state.hpp"

namespace vramledger {

// Kernels that run side by side, equally often.
struct kernel_loop {
  std::vector<kernel_id> kernels;  // in the order of their first launch
  std::int64_t turns = 0;
  std::int64_t first = 0;  // call
  std::int64_t last = 0;
  double votes = 0;  // up to one from each kernel, if it is launched at even intervals
};

// Until the run is over, any loop may seem to lie inside the one that runs just now.
enum class run_state : std::uint8_t { going_on, over };

// Those of at least `fewest_turns`. The likeliest to be the program's step comes first.
std::vector<kernel_loop> find_loops(const clock_state& clock, std::int64_t fewest_turns,
                                    run_state run = run_state::over);

}  // namespace vramledger
