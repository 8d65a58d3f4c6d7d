#pragma once

#include "data/measurement.hpp"

namespace vramledger {

// How far a gauge moves from step to step because the steps differ, as batches of varying length
// do. All of it is 0 where they are alike, or only a few stand out.
struct step_swing {
  double of_lows = 0;
  double of_highs = 0;
  bool is_sorted = false;  // they grow or shrink all the way
};

step_swing swing_of(const measurement& figures, gauge measure);

// The gauge that counts a program's tensors, if it is that kind of program.
std::optional<gauge> gauge_of_tensors(const measurement& figures, bool runs_python);

}  // namespace vramledger
