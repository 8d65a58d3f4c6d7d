#pragma once

#include <string>
#include <vector>

#include "data/measurement.hpp"

namespace vramledger {

// An SVG of one gauge over the steps: the end-of-step level, the peaks, and the baseline's level.
std::string render_chart(gauge measure, const std::vector<timeline_point>& now,
                         const std::vector<timeline_point>& baseline, std::int64_t warmup);

}  // namespace vramledger
