#pragma once

#include "predict/recording/run_set.hpp"

// A program's peak moves as its size rises: a small batch peaks in the optimizer, and a large one
// where the backward pass begins. This finds each moment that is the peak at some size.

namespace vramledger {

enum class run_phase : std::uint8_t { setup, step, teardown };

run_phase phase_at(const block_trace& trace, std::size_t index);

struct peak_moment {
  run_phase phase = run_phase::setup;
  std::vector<std::size_t> events;  // for each run, the index of the event that reaches it
};

// Only bytes on the device count, so pinned blocks are left out.
std::vector<peak_moment> peak_moments_of(const run_set& all);

}  // namespace vramledger
