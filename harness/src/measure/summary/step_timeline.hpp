#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/data/measurement.hpp"
#include "ledger/state.hpp"

// Chooses a run's step, and lays the ledger's buckets out along it.

namespace vramledger {

// The three windows whose lowest levels give the growth. Window i is the timeline's points from
// edges[i] up to edges[i + 1].
struct growth_windows {
  std::array<std::size_t, 4> edges{};
  std::array<std::int64_t, 3> lengths{};  // in steps
  // A kernel's launch lies somewhere inside its step, so the true edge after the first window is
  // only known to be between these two points.
  std::optional<std::array<std::size_t, 2>> uncertain_edge;
};

// How a ledger's buckets line up with the iterations of one loop, which are called its steps.
struct step_timeline {
  // The buckets since the previous point, up to and including `last_bucket`.
  struct point {
    std::uint32_t last_bucket = 0;
    std::int64_t steps = 0;  // so far; with no loop, the calls so far
  };

  // The row of `clock_state::kernels` that counts the steps.
  kernel_id row = clock_state::all_calls;
  std::int64_t steps = 0;
  std::int64_t warmup = 0;
  std::optional<step_kernel> kernel;
  std::uint32_t first_bucket = 0;  // the buckets before it are the setup
  std::vector<point> points;
  std::optional<growth_windows> windows;  // none if the loop is too short to show growth
};

// A kernel and its count of launches.
struct repeated_kernel {
  std::string name;
  std::optional<std::int64_t> launches;
};

// How to choose the step of a run that marks none and has no --step-kernel.
struct step_search {
  bool finds_loop = true;
  // The baseline's step. It stays the step as long as it runs as often, so that adding a kernel
  // changes no report.
  std::optional<repeated_kernel> stored;
};

step_timeline timeline_of(const clock_state& clock, const step_search& search);

// What to make of a loop that is too short to show growth. Levels need only four iterations.
enum class short_loop : std::uint8_t { gives_nothing, gives_levels };

// The timeline of the loop that another run took for its step, however often it ran here. None if
// its kernel did not run. It has no windows if its launches were missed, or it was too short.
std::optional<step_timeline> timeline_of_step(const clock_state& clock, const step_kernel& step,
                                              short_loop if_short);

// Each loop that is long enough to show growth, whichever of them is the step.
std::vector<step_timeline> timelines_of_all_loops(const clock_state& clock);

// One kernel of each loop that could be the step, the likeliest first.
std::vector<repeated_kernel> kernels_like_steps(const clock_state& clock);

}  // namespace vramledger
