#pragma once

#include <vector>

#include "gate/baseline.hpp"

// A leak of blocks or streams also moves `measured`, by their rounding or by what the driver holds
// for them. That is a knock-on effect, and not a second fault.

namespace vramledger {

// Gives each such finding of `measured` the cause of the exact finding, or the debt, in its range.
void trace_knock_on_effects(std::vector<finding>& findings, const reference* against);

// Drops those that follow from accepted debt, unless this device has limits that allow for it.
void excuse_knock_on_effects_of_debt(std::vector<finding>& findings, const reference& against,
                                     const measurement& now);

}  // namespace vramledger
