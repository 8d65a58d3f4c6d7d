#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/data/measurement.hpp"
#include "ledger/state.hpp"

namespace vramledger {

// Three runs of a timeline's points, window i being [edges[i], edges[i + 1]).
struct growth_windows {
  std::array<std::size_t, 4> edges{};
  std::array<std::int64_t, 3> lengths{};  // in steps
  // A launch lies inside its step, so the edge after the first window is only somewhere in here.
  std::optional<std::array<std::size_t, 2>> blurred;
};

// How a ledger's buckets lie among the turns of one loop, which are called its steps.
struct step_timeline {
  // The buckets from the point before, up to and including `last_bucket`.
  struct point {
    std::uint32_t last_bucket = 0;
    std::int64_t steps = 0;  // so far; with no loop, the calls so far
  };

  kernel_id row = clock_state::all_calls;
  std::int64_t steps = 0;
  std::int64_t warmup = 0;
  std::optional<step_kernel> kernel;
  std::uint32_t first_bucket = 0;
  std::vector<point> points;
  std::optional<growth_windows> windows;
};

// A kernel and its count of launches.
struct repeated_kernel {
  std::string name;
  std::optional<std::int64_t> launches;
};

// What the user has said, or a baseline, of which launches are steps.
struct step_search {
  bool finds_loop = true;
  // It stays the step as long as it runs as often, so that a new kernel changes no report.
  std::optional<repeated_kernel> remembered;
};

step_timeline timeline_of(const clock_state& clock, const step_search& search);

// The loop that another run took for its step, however often it ran here. None if its kernel
// did not run. It has no windows if it was not heard, or was too brief. With `may_be_brief`, four
// turns will do.
std::optional<step_timeline> timeline_of_step(const clock_state& clock, const step_kernel& step,
                                              bool may_be_brief);

// Each loop that is long enough to show growth, whichever of them is the step.
std::vector<step_timeline> timelines_of_all_loops(const clock_state& clock);

// One kernel of each loop that could be the step, the likeliest first.
std::vector<repeated_kernel> kernels_like_steps(const clock_state& clock);

}  // namespace vramledger
