#pragma once

#include "gate/baseline.hpp"

// What is gated, and how tightly. A script repeats to the byte, and so is gated on everything. A
// program is gated on what can cost memory, and on nothing that varies between two runs of it.

namespace vramledger {

// An asynchronous runtime frees its small blocks when the GPU gets to them, so how many are live
// at any moment is a matter of timing. These are the bytes that a program is allowed for that.
inline constexpr double peak_allowance = 256 * kib;
inline constexpr double steady_allowance = 2 * kib;

// The driver's figures move in granules of 2 MiB.
inline constexpr double least_measured_tolerance = 4 * mib;

inline bool is_whole_program(const measured_run& run) {
  return run.is_program && !run.is_scope;
}

// Whether the run is a program, and the user has left this gauge's tolerance to us.
bool has_default_policy(const measured_run& run, gauge measure);

// Whether `left` has a limit without a baseline, so that a leftover is debt.
inline bool must_leave_nothing(const measured_run& run, gauge measure) {
  return !run.is_of_real_code() && is_exact(measure);
}

bool is_gated(const measured_run& run, gauge measure, number which);

// What timing alone may add to a figure.
double allowance_for(const measured_run& run, gauge measure, number which);

// How far a figure may pass its limit. Infinite when its tolerance is off.
double tolerance_of(const measured_run& run, const reference* against, gauge measure, number which);
// The same for the context, which is held to the tolerance of `measured`.
double tolerance_of_context(const measured_run& run, double context);

// Between the runs of `update --runs`.
double spread_of(const reference* against, gauge measure, number which);

// What a tolerance applies to: a difference itself, or for growth what it comes to in two windows.
double span_of(const measured_run& run, number which, double difference);

bool is_past_tolerance(const measured_run& run, const reference* against, gauge measure,
                       number which, double excess);

}  // namespace vramledger
