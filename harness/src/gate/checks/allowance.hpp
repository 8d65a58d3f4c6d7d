#pragma once

#include <algorithm>
#include <string>

#include "common/base/limits.hpp"
#include "common/data/gauge.hpp"

namespace vramledger {

// Every reason for which a figure may pass its baseline. Each has a row in docs/allowances.md, and
// a kind of noise in the counterweight test.
enum class reason : std::uint8_t {
  timing,      // of asynchronous frees
  lag,         // frees that come some turns late
  input,       // sizes that follow the data
  rounding,    // in a pool whose history differs
  tuning,      // a compiler's trials
  padding,     // a compiler's choice
  idle,        // what a pool holds beyond its live blocks
  rate,        // what grew in the baseline grows on in a longer run
  step_count,  // the windows lie elsewhere
  spread,      // between the runs of `update --runs`
  tolerance,   // the user's, or the driver's granules
};

constexpr auto names_of(reason) {
  return spellings("timing", "lag", "input", "rounding", "tuning", "padding", "idle", "rate",
                   "step_count", "spread", "tolerance");
}

struct allowance {
  reason why = reason::timing;
  std::string owner;  // empty if it is the figure's own
  double size = 0;
  double granted = 0;  // an owner gets only what it rose by
};

// An asynchronous runtime frees its small blocks when the GPU gets to them.
inline constexpr double steady_timing = 2 * kib;
inline constexpr double most_timing = 256 * kib;
constexpr double timing_of_peak(double peak) {
  return std::clamp(peak / mib * 10 * kib, 4.0 * kib, most_timing);
}

constexpr double idle_allowance(double stored_peak) {
  return std::max(64.0 * mib, stored_peak / 5);
}

// The driver's figures move in granules of 2 MiB.
inline constexpr double least_measured_tolerance = 4 * mib;

}  // namespace vramledger
