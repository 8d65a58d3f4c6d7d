#pragma once

#include "measure/summary/turn_series.hpp"

namespace vramledger {

// Sets the trend to `resized` if the line's bytes keep rising while its number of blocks does not.
// Either way, it sets `sizes_vary`.
void look_for_resizing(const turn_series& line, block_trend& trend);

}  // namespace vramledger
