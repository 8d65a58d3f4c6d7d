#pragma once

#include "gate/owners.hpp"

namespace vramledger {

// An owner that already grew in the baseline, as debt does and an array that is resized, may go on
// at that rate. This is what the rate comes to in a run of another length.
struct accepted_rise {
  double stored = 0;    // bytes, over the baseline's run
  double expected = 0;  // over this run
  double found = 0;
  double turn = 0;   // bytes by which it rises at a time
  double slack = 0;  // by which counting whole blocks may put `found` above `expected`
  double grain = 0;  // the same for one of the owner's levels; 0 in a run of the same length

  [[nodiscard]] double excess() const { return found - expected - slack; }
};

// None if the owner did not grow in both runs.
std::optional<accepted_rise> accepted_rise_of(const owner& each, const measurement& now,
                                              const baseline& stored);

}  // namespace vramledger
