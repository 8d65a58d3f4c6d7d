#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/measurement.hpp"
#include "ledger/state.hpp"

namespace vramledger {

// How a ledger's buckets lie among the run's steps, whoever marked or found those.
struct step_history {
  std::int64_t steps = 0;
  std::int64_t warmup = 0;
  std::optional<step_kernel> kernel;
  kernel_id counted_kernel = 0;  // its row
  std::optional<growth_windows> windows;
  // The buckets of the timeline, and where each ends: in steps, or with none in calls.
  std::uint32_t first_bucket = 0;
  std::uint32_t end_bucket = 0;
  bucket_levels ends{};
};

// A kernel and its count of launches.
struct repeated_kernel {
  std::string name;
  std::optional<std::int64_t> launches;
};

// What the user has said, or a baseline, of which launches are steps.
struct step_search {
  bool finds_loop = true;
  // It stays the step as long as it runs as often, so that a new kernel changes no workload.
  std::optional<repeated_kernel> remembered;
};

step_history history_of(const ledger_state& state, const step_search& search);

// One kernel of each loop that could be the step, the likeliest first.
std::vector<repeated_kernel> kernels_like_steps(const launch_history& launches);

}  // namespace vramledger
