#pragma once

#include "gate/baseline.hpp"

namespace vramledger {

// A program's baseline as it would have been, had its run been as long as this one. Debt and
// resized arrays scale, and the windows move. None if nothing in it depends on that. The windows
// of a loop that the run did not take for its step are coarse.
std::optional<baseline> at_length_of(const measurement& now, const baseline& stored,
                                     bool has_coarse_windows);

}  // namespace vramledger
