#pragma once

#include "gate/baseline.hpp"

namespace vramledger {

// The rises in growth, drift and leftovers that storing `next` in place of `against` would
// otherwise turn into limits, each with the whole tolerance on top of it again.
tolerated_rises rises_within_tolerance(const measured_run& whole_run, const baseline& next,
                                       const reference* against);

}  // namespace vramledger
