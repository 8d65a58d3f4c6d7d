#pragma once

#include <algorithm>
#include <string>

#include "common/base/limits.hpp"
#include "common/data/gauge.hpp"

// An allowance is room above a baseline, for one reason. docs/allowances.md gives the sizes.

namespace vramledger {

// Why a figure may exceed its baseline. Each reason has a row in docs/allowances.md, and a kind of
// noise in counterweight_test.cpp.
enum class reason : std::uint8_t {
  timing,      // asynchronous frees come earlier or later
  lag,         // a line frees its blocks some iterations late
  input,       // sizes that follow the data
  overlap,     // more threads are at one line at once
  rounding,    // a pool reuses a block that is slightly too large
  tuning,      // a compiler's autotuning
  padding,     // a compiler padded a matrix product in only one run
  idle,        // what a pool holds beyond its live blocks
  rate,        // what grew in the baseline grows on in a longer run
  step_count,  // another count of steps moves the growth windows
  spread,      // between the runs of `update --runs`
  tolerance,   // the user's, or the driver's granules
};

constexpr auto names_of(reason) {
  return spellings("timing", "lag", "input", "overlap", "rounding", "tuning", "padding", "idle",
                   "rate", "step_count", "spread", "tolerance");
}

struct allowance {
  reason why = reason::timing;
  std::string owner;  // empty if it belongs to the figure as a whole
  double size = 0;
  double granted = 0;  // the part that raises the limit: an owner gets only what it rose by
};

// An asynchronous runtime frees its small blocks when the GPU gets to them.
inline constexpr double steady_timing = 2 * kib;
inline constexpr double most_timing = 256 * kib;
// About 1%: 10 KiB for a peak of 1 MiB, and 256 KiB for any peak above 25.6 MiB.
constexpr double timing_of_peak(double peak) {
  return std::clamp(peak / mib * 10 * kib, 4.0 * kib, most_timing);
}

// 64 MiB for a pool of up to 320 MiB, and 2 GiB for one of 10 GiB.
constexpr double idle_allowance(double stored_peak) {
  return std::max(64.0 * mib, stored_peak / 5);
}

// The driver's figures move in granules of 2 MiB.
inline constexpr double least_measured_tolerance = 4 * mib;

}  // namespace vramledger
