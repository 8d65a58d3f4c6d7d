#pragma once

#include "gate/owners.hpp"

// What a program leaves is partly a matter of timing: what a pool holds at the end, and the last
// few blocks of a line whose frees lag behind. None of that is a leak.

namespace vramledger {

// Takes those bytes out of the owners' `left`, and returns how many they are for each gauge.
std::map<gauge, double> excuse_leftovers(std::vector<owner>& owners, const measured_run& run);

// Many real codes free nothing at their end. Their leftovers move with each array that is moved or
// resized, which is no new fault, so the stored `left` moves along. A free that was added lowers no
// owner's peak, and so pays for nothing.
void follow_moved_leftovers(std::vector<owner>& owners);

}  // namespace vramledger
