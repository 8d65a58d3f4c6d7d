#pragma once

#include "measure/summary/turn_series.hpp"

namespace vramledger {

// Makes the trend `resized` if the line's bytes keep rising while the count of its blocks does not.
// Either way it notes whether their sizes vary.
void look_for_resizing(const turn_series& line, block_trend& trend);

}  // namespace vramledger
